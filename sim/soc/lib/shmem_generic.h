/* The type-generic routines of C11. Include shmem.h. */

#ifndef SHMEM_GENERIC_H
#define SHMEM_GENERIC_H

/* Calls the routine for the type that `object` points to. */
#define SHMEM_CASE_(T, N, NAME) , T: shmem_##N##NAME
#define SHMEM_FOR_(TYPES, NAME, object) _Generic(*(object) TYPES(SHMEM_CASE_, NAME))
#define SHMEM_CALL_(TYPES, NAME, object, ...) SHMEM_FOR_(TYPES, NAME, object)(object, __VA_ARGS__)
#define SHMEM_TEAM_CALL_(TYPES, NAME, team, object, ...) SHMEM_FOR_(TYPES, NAME, object)(team, object, __VA_ARGS__)
#define SHMEM_CONTEXT_CALL_(TYPES, NAME, ctx, ...) ((void)(shmem_ctx_t){ctx}, SHMEM_CALL_(TYPES, NAME, __VA_ARGS__))

/* The same for a routine of COUNT arguments, or of a context and those. */
#define SHMEM_AFTER_2_(a, b, ctx, chosen, ...) chosen
#define SHMEM_AFTER_3_(a, b, c, ctx, chosen, ...) chosen
#define SHMEM_AFTER_4_(a, b, c, d, ctx, chosen, ...) chosen
#define SHMEM_AFTER_5_(a, b, c, d, e, ctx, chosen, ...) chosen
#define SHMEM_AFTER_6_(a, b, c, d, e, f, ctx, chosen, ...) chosen
#define SHMEM_AFTER_7_(a, b, c, d, e, f, g, ctx, chosen, ...) chosen
#define SHMEM_EITHER_(COUNT, TYPES, NAME, ...) \
    SHMEM_AFTER_##COUNT##_(__VA_ARGS__, SHMEM_CONTEXT_CALL_, SHMEM_CALL_, )(TYPES, NAME, __VA_ARGS__)

#define shmem_p(...) SHMEM_EITHER_(3, SHMEM_REALS_, _p, __VA_ARGS__)
#define shmem_g(...) SHMEM_EITHER_(2, SHMEM_REALS_, _g, __VA_ARGS__)
#define shmem_put(...) SHMEM_EITHER_(4, SHMEM_REALS_, _put, __VA_ARGS__)
#define shmem_get(...) SHMEM_EITHER_(4, SHMEM_REALS_, _get, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_EITHER_(4, SHMEM_REALS_, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_EITHER_(4, SHMEM_REALS_, _get_nbi, __VA_ARGS__)
#define shmem_iput(...) SHMEM_EITHER_(6, SHMEM_REALS_, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEM_EITHER_(6, SHMEM_REALS_, _iget, __VA_ARGS__)
#define shmem_put_signal(...) SHMEM_EITHER_(7, SHMEM_REALS_, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) SHMEM_EITHER_(7, SHMEM_REALS_, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) SHMEM_EITHER_(2, SHMEM_SWAPPABLE_, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) SHMEM_EITHER_(3, SHMEM_SWAPPABLE_, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) SHMEM_EITHER_(3, SHMEM_SWAPPABLE_, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) SHMEM_EITHER_(3, SHMEM_SWAPPABLE_, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) SHMEM_EITHER_(4, SHMEM_SWAPPABLE_, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) SHMEM_EITHER_(4, SHMEM_WORDS_, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) SHMEM_EITHER_(5, SHMEM_WORDS_, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEM_EITHER_(2, SHMEM_WORDS_, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) SHMEM_EITHER_(2, SHMEM_WORDS_, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) SHMEM_EITHER_(4, SHMEM_WORDS_, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) SHMEM_EITHER_(4, SHMEM_WORDS_, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) SHMEM_EITHER_(4, SHMEM_WORDS_, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) SHMEM_EITHER_(3, SHMEM_WORDS_, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) SHMEM_EITHER_(4, SHMEM_WORDS_, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test, __VA_ARGS__)
#define shmem_test_all(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) SHMEM_CALL_(SHMEM_WAITABLE_, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _alltoall, __VA_ARGS__)
#define shmem_and_reduce(...) SHMEM_TEAM_CALL_(SHMEM_INTEGERS_, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEM_TEAM_CALL_(SHMEM_INTEGERS_, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) SHMEM_TEAM_CALL_(SHMEM_INTEGERS_, _xor_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _min_reduce, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEM_TEAM_CALL_(SHMEM_REALS_, _max_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) SHMEM_TEAM_CALL_(SHMEM_NUMBERS_, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEM_TEAM_CALL_(SHMEM_NUMBERS_, _prod_reduce, __VA_ARGS__)

#endif
