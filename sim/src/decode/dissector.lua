-- The Wireshark dissector of EDM, from `edm decode --dissector`. SPDX-License-Identifier: MIT OR Apache-2.0
--
-- It reads the packets of `edm decode --pcap` and `edm sim --pcap`, and gives each field the name that `edm decode`
-- prints, behind `edm.`. Copy it into Wireshark's folder of Lua plugins, or use `-X lua_script:FILE`.

-- TABLES

local HEADER_BYTES, BLOCK_BYTES = 16, 8

-- The fields

local edm = Proto("edm", "EDM remote memory")
local fields, is_text = {}, {}

local function declare(name, kind)
    assert(fields[name] == nil or is_text[name] == (kind == "text"), name .. " is both a number and a text")
    is_text[name] = kind == "text"
    fields[name] = fields[name]
        or kind == "text" and ProtoField.string("edm." .. name, name)
        or ProtoField.uint64("edm." .. name, name, HEX[name] and base.HEX or base.DEC)
end

for _, layout in pairs(LAYOUTS) do
    for _, field in ipairs(layout) do
        if not PLUMBING[field.name] then declare(field.name, field.labels and "text" or "number") end
    end
end
for name in ("op grant atomic format route payload header"):gmatch("%S+") do declare(name, "text") end
for name in ("block length round group serial from_node times src dst"):gmatch("%S+") do declare(name, "number") end
fields.data = ProtoField.bytes("edm.data", "data")
edm.fields = fields

local bad = ProtoExpert.new("edm.bad", "A check failed, or blocks are missing", expert.group.CHECKSUM, expert.severity.ERROR)
local foreign = ProtoExpert.new("edm.foreign", "This is no packet of this dissector's format", expert.group.MALFORMED,
    expert.severity.ERROR)
edm.experts = { bad, foreign }

local function slice(bits, first, width)
    return bits:rshift(first):band(UInt64(1):lshift(width) - 1)
end

-- A layout's fields by name, as numbers; and those that have labels, as those.
local function unpacked(layout, bits)
    local numbers, labels, first = {}, {}, 0
    for _, field in ipairs(layout) do
        numbers[field.name] = slice(bits, first, field.width):tonumber()
        labels[field.name] = field.labels and field.labels[numbers[field.name]]
        first = first + field.width
    end
    return numbers, labels
end

local function wide(number)
    return UInt64(number % 2 ^ 32, math.floor(number / 2 ^ 32))
end

-- What a packet shows: its `op`, and its fields in order, each with the bytes that it comes from.

local Record = {}
Record.__index = Record

function Record:add(name, value)
    table.insert(self, { name = name, value = value, range = self.range })
end

-- Adds a layout's fields, but for those that `skipped` names, and reserved ones that are zero.
function Record:layout(layout, bits, skipped)
    local numbers, labels = unpacked(layout, bits)
    for _, field in ipairs(layout) do
        local name = field.name
        local is_skipped = (" " .. (skipped or "") .. " "):find(" " .. name .. " ", 1, true)
        if not (PLUMBING[name] or is_skipped or name == "reserved" and numbers[name] == 0) then
            self:add(name, labels[name] or numbers[name])
        end
    end
end

function Record:has(flag)
    return math.floor(self.flags / flag) % 2 == 1
end

-- Turns to a block, and gives its payload.
function Record:block(index)
    self.range = self.packet(HEADER_BYTES + BLOCK_BYTES * index, BLOCK_BYTES)
    return self.range:le_uint64()
end

-- The forms

local forms = {}

-- The 36 bits of a one-block message, which lie on both sides of the O code.
local function short_bits(record)
    local block = unpacked(LAYOUTS.ShortBlock, record:block(0))
    return wide(block.low + block.high * 2 ^ LAYOUTS.ShortBlock[2].width)
end

forms["link-probe"] = function(record)
    local bits = short_bits(record)
    local is_status = unpacked(LAYOUTS.StatusProbe, bits).is_status == 1
    record.op = is_status and "link-status" or "link-settings"
    record:layout(is_status and LAYOUTS.StatusProbe or LAYOUTS.SettingsProbe, bits, "is_status")
end

local function lane_credit(record, bits)
    local credit, labels = unpacked(LAYOUTS.RoundCredit, bits)
    record.op = "group-credit"
    if unpacked(LAYOUTS.LaneCredit, bits).lane ~= REDUCTION_LANE then
        record.op = "lane-credit"
        record:layout(LAYOUTS.LaneCredit, bits, "is_lane")
    elseif labels.standing == "resume" or labels.standing == "renumber" then
        record:layout(LAYOUTS.RoundCredit, bits, "is_lane lane round_low round_high")
        record:add("round", credit.round_high * 2 ^ ROUND_HIGH_AT + credit.round_low)
    else
        record:layout(LAYOUTS.GroupCredit, bits, "is_lane lane")
    end
end

function forms.short(record)
    local bits = short_bits(record)
    local short, labels = unpacked(LAYOUTS.Short, bits)
    local kind, argument = labels.kind, wide(short.argument)
    local layout = ({
        notify = LAYOUTS.NotifyArgument,
        grant = LAYOUTS.GrantArgument,
        ack = record:has(HAS_PLAIN_ACK) and LAYOUTS.AckArgument or LAYOUTS.ReceiptArgument,
        digest = LAYOUTS.DigestArgument,
        credit = LAYOUTS.CreditArgument,
        extended = LAYOUTS.Notice,
    })[kind]
    record.op = kind == "extended" and "notice" or kind
    if kind == "extended" and record.version > 1 and unpacked(LAYOUTS.ManagementBlock, bits).is_notice == 0 then
        record.op = "management"
        record:layout(LAYOUTS.ManagementBlock, bits, "is_notice")
    elseif kind == "credit" and unpacked(LAYOUTS.LaneCredit, bits).is_lane == 1 then
        lane_credit(record, bits)
    elseif layout then
        local code = kind == "ack" and ACK_CODES[unpacked(LAYOUTS.ReceiptArgument, argument).status]
        record:layout(LAYOUTS.Short, bits, "argument")
        record:layout(layout, argument, code and "status")
        if code then record:add("status", code) end
    else
        record:layout(LAYOUTS.Short, bits)
    end
end

local HAS_HEADER = { read = true, write = true, ["write-reflect"] = true, reflect = true, atomic = true }

-- The blocks between /MS/ and /MT/.
local function body(record, count, has_terms)
    local first = 1
    if count > 0 and (has_terms or HAS_HEADER[record.op]) then
        local word = record:block(1)
        local terms, labels = unpacked(LAYOUTS.Terms, word)
        local format = has_terms and labels.element == "narrow" and FORMATS[terms.root]
        record:layout(has_terms and LAYOUTS.Terms or LAYOUTS.Header, word, "extent reserved" .. (format and " root" or ""))
        if format then record:add("format", format) end
        record:add("length", unpacked(LAYOUTS.Header, word).extent + 1)
        if has_terms and terms.reserved ~= 0 then record:layout(LAYOUTS.Stamp, wide(terms.reserved)) end
        first = 2
    end
    if count >= first then
        record.data = record.packet(HEADER_BYTES + BLOCK_BYTES * first, BLOCK_BYTES * (count + 1 - first))
    end
end

function forms.message(record)
    local bits = record:block(0)
    local start, labels = unpacked(LAYOUTS.Start, bits)
    local op = labels.opcode
    local is_eager = op == "write" and start.chunk == unpacked(LAYOUTS.Start, UInt64.max()).chunk
    record.op = op
    if is_eager then
        record:layout(LAYOUTS.Start, bits, "opcode ticket chunk")
        record:add("grant", "none")
    elseif op == "reduce" then
        record:add("group", start.node)
        record:add("serial", start.tag)
        record:layout(LAYOUTS.Start, bits, "opcode node tag ticket")
    else
        record:layout(LAYOUTS.Start, bits, "opcode")
    end
    local last = math.floor((record.packet:len() - HEADER_BYTES) / BLOCK_BYTES) - 1
    body(record, record:has(HAS_END) and last - 1 or last, op == "reduce" and start.ticket ~= RESULT_TICKET)
    if not record:has(HAS_END) then return end

    bits = record:block(last)
    local outcome = unpacked(LAYOUTS.End, bits).outcome
    if is_eager and outcome == EAGER_REFLECT then record.op = "write-reflect" end
    if op == "atomic" then record:add("atomic", ATOMICS[outcome]) end
    if op ~= "reduce" then record:layout(LAYOUTS.End, bits, (op == "atomic" or is_eager and outcome ~= 0) and "outcome") end
end

-- The /MT/ of a message that began before the capture.
function forms.tail(record)
    record.op = "message"
    record:layout(LAYOUTS.End, record:block(0))
end

forms["ordered-set"] = function(record)
    local bits = record:block(0)
    local greeting = unpacked(LAYOUTS.Greeting, bits)
    local sets = { [slice(bits, 8, 24):tonumber()] = true, [slice(bits, 40, 24):tonumber()] = true }
    if greeting.block_type == SET_BLOCK_TYPE and greeting.o_code == SEQUENCE_O_CODE and greeting.mark == GREETING_MARK then
        record.op = "greeting"
        record:layout(LAYOUTS.Greeting, bits)
        if greeting.number >= NODE_NUMBERS then record:add("from_node", greeting.number - NODE_NUMBERS) end
    elseif sets[LOCAL_FAULT_BYTES] then
        record.op = "local-fault"
    elseif sets[REMOTE_FAULT_BYTES] then
        record.op = "remote-fault"
    else
        record:add("payload", bits:tohex(16))
    end
end

function forms.invalid(record)
    record.range = record.packet(HEADER_BYTES, 1)
    local header = record.range:uint()
    record:add("header", string.format("%d%d", math.floor(header / 2), header % 2))
end

-- The packet

local function read(packet)
    local form = FORMS[packet(1, 1):uint()]
    local record = { op = form, packet = packet, version = packet(2, 1):uint(), flags = packet(3, 1):uint() }
    setmetatable(record, Record)
    if forms[form] then forms[form](record) end
    if record:has(HAS_ROUTE) then
        record.range, record.src, record.dst = packet(4, 4), packet(4, 2):le_uint(), packet(6, 2):le_uint()
        record:add("route", record.src .. ">" .. record.dst)
    end
    record.range = packet(8, 4)
    if record.range:le_uint() > 0 then record:add("times", record.range:le_uint()) end
    return record
end

local interface = Field.new("frame.interface_name")

function edm.dissector(packet, info, root)
    local tree = root:add(edm, packet())
    info.cols.protocol = "EDM"
    if packet:len() < HEADER_BYTES or packet(0, 1):uint() ~= PACKET_FORMAT or not FORMS[packet(1, 1):uint()] then
        tree:add_proto_expert_info(foreign)
        return
    end
    local record = read(packet)
    local words = { record.op }
    tree:add(fields.op, packet(1, 1), record.op)
    tree:add(fields.block, packet(12, 4), UInt64(packet(12, 4):le_uint()))
    for _, field in ipairs(record) do
        local name, value = field.name, is_text[field.name] and field.value or wide(field.value)
        tree:add(fields[name], field.range, value)
        local is_hex = HEX[name] and not is_text[name]
        table.insert(words, name .. "=" .. (is_hex and "0x" .. value:tohex():gsub("^0+(.)", "%1") or tostring(value)))
    end
    if record.src then
        tree:add(fields.src, packet(4, 2), UInt64(record.src))
        tree:add(fields.dst, packet(6, 2), UInt64(record.dst))
        info.cols.src, info.cols.dst = "node" .. record.src, "node" .. record.dst
    elseif interface() then
        info.cols.src = tostring(interface()):gsub("%-messages$", "")
    end
    if record.data then tree:add(fields.data, record.data) end
    if record:has(IS_BAD) then tree:add_proto_expert_info(bad) end
    info.cols.info = table.concat(words, " ")
end

DissectorTable.get("wtap_encap"):add((wtap_encaps or wtap).USER0, edm)
