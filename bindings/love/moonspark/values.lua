-- Lua's plain data, to and from the library's values.

local ffi = require "ffi"
local C = require((...):match("(.*)%.") .. ".library").C

local DEEPEST = 100

local values = {}

---@param out ffi.cdata* a moonspark_value
---@param value any
---@param owned table takes what `out` points to
---@param depth integer
local function write(out, value, owned, depth)
  local kind = type(value)
  if kind == "boolean" then
    out.kind, out.boolean = C.MOONSPARK_VALUE_BOOL, value
  elseif kind == "number" then
    out.kind, out.number = C.MOONSPARK_VALUE_NUMBER, value
  elseif kind == "string" then
    out.kind, out.text = C.MOONSPARK_VALUE_TEXT, value
  elseif kind == "table" then
    if depth > DEEPEST then error("a table that is given to an effect holds itself, or is nested too deep", 0) end
    local keys = {}
    for key in pairs(value) do keys[#keys + 1] = key end
    local isList, items = #keys == #value, ffi.new("moonspark_value[?]", #keys)
    owned[items] = true
    for index, key in ipairs(keys) do
      if not isList then
        local name = tostring(key)
        owned[name], items[index - 1].key = true, name
      end
      write(items[index - 1], value[isList and index or key], owned, depth + 1)
    end
    out.kind, out.items, out.item_count = isList and C.MOONSPARK_VALUE_LIST or C.MOONSPARK_VALUE_MAP, items, #keys
  elseif kind ~= "nil" then
    error("an effect can't be given a " .. kind, 0)
  end
end

---@type table<ffi.cdata*, table>
local ownedByValue = setmetatable({}, { __mode = "k" })

---What it points to lasts as long as it does.
---@param value any
---@return ffi.cdata*
function values.toC(value)
  local out = ffi.new("moonspark_value")
  ownedByValue[out] = { value }
  write(out, value, ownedByValue[out], 1)
  return out
end

---@param value ffi.cdata*
---@return any
function values.toLua(value)
  local kind = value.kind
  if kind == C.MOONSPARK_VALUE_BOOL then return value.boolean end
  if kind == C.MOONSPARK_VALUE_NUMBER then return value.number end
  if kind == C.MOONSPARK_VALUE_TEXT then return ffi.string(value.text) end
  if kind == C.MOONSPARK_VALUE_COLOR then return { value.color[0], value.color[1], value.color[2], value.color[3] } end
  if kind ~= C.MOONSPARK_VALUE_LIST and kind ~= C.MOONSPARK_VALUE_MAP then return nil end
  local result = {}
  for index = 1, tonumber(value.item_count) do
    local item = value.items[index - 1]
    result[kind == C.MOONSPARK_VALUE_LIST and index or ffi.string(item.key)] = values.toLua(item)
  end
  return result
end

return values
