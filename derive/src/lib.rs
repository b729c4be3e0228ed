//! `#[derive(Settle)]`. Use it through `edm_hdl::prelude`, whose trait of that name explains it.

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Field, Visibility, parse_macro_input};

/// Implements `Settle` for a block whose public fields are its ports.
#[proc_macro_derive(Settle)]
pub fn derive_settle(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let Data::Struct(block) = &input.data else {
        return Error::new_spanned(input.ident, "a block is a struct").into_compile_error().into();
    };
    // rust-hdl passes over a field whose name starts with an underscore.
    let is_hardware = |field: &&Field| !field.ident.to_token_stream().to_string().starts_with('_');
    let (ports, parts): (Vec<_>, Vec<_>) = (block.fields.iter().filter(is_hardware))
        .partition(|field| !matches!(field.vis, Visibility::Inherited));
    let (clocks, ports): (Vec<_>, Vec<_>) = ports
        .into_iter()
        .partition(|field| field.ty.to_token_stream().to_string().ends_with("Clock >"));
    let [clocks, ports, parts] = [clocks, ports, parts]
        .map(|fields| fields.iter().map(|field| &field.ident).collect::<Vec<_>>());
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let code = quote! {
        impl #generics Settle for #name #arguments #bounds {
            fn settle(&mut self) -> bool {
                let is_clocked = false #(| settle::latch(&mut self.#clocks))*;
                let has_changed = false #(| settle::latch(&mut self.#ports))*;
                if !is_clocked && !has_changed && self.is_fresh() == Some(false) {
                    return false;
                }
                #[allow(unused_imports)]
                use settle::Foreign as _;
                for _ in 0..settle::MOST_PASSES {
                    self.update();
                    if !(false #(| settle::Part(&mut self.#parts).settle())*) {
                        return has_changed #(| settle::latch(&mut self.#ports))*;
                    }
                }
                panic!("the logic of `{}` has a loop", stringify!(#name))
            }

            #[inline]
            fn is_fresh(&mut self) -> Option<bool> {
                #[allow(unused_imports)]
                use settle::Foreign as _;
                #(if let Some(is_fresh) = settle::Part(&mut self.#parts).is_fresh() {
                    return Some(is_fresh);
                })*
                None
            }
        }
    };
    code.into()
}
