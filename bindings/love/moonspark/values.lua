-- Lua's plain data, to and from the library's values.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local C, check = require(here .. ".library").C, require(here .. ".check")

local DEEPEST = 100
local MOST_VALUES = 2 ^ 20
-- A list with holes crosses with a nil in each hole. It may always be this long, and longer if it is half full.
local LONGEST_SPARSE_LIST = 4096

-- Without LuaJIT's compiler, each look into the library's namespace is a call.
local NIL, BOOL, NUMBER = C.MOONSPARK_VALUE_NIL, C.MOONSPARK_VALUE_BOOL, C.MOONSPARK_VALUE_NUMBER
local TEXT, COLOR, LIST, MAP = C.MOONSPARK_VALUE_TEXT, C.MOONSPARK_VALUE_COLOR, C.MOONSPARK_VALUE_LIST, C.MOONSPARK_VALUE_MAP
local type, pairs = type, pairs

local values = {}

-- The memory that values are written to, which is used again so that a call makes no garbage. Indexing an array of structs
-- makes an object, so `slots` keeps the object for each.
local pool, slots = nil, {}
-- The strings that number keys have become, which must last while the library reads them.
local keyTexts = {}

---@param count integer
local function reserve(count)
  if count <= #slots then return end
  pool, slots = ffi.new("moonspark_value[?]", 2 * count), {}
  for index = 1, 2 * count do slots[index] = pool[index - 1] end
end

---@param value table
---@return integer count how many items it crosses as
---@return boolean isList
local function measureTable(value)
  local count, last, isList = 0, 0, true
  for key in pairs(value) do
    count = count + 1
    if type(key) == "number" and key >= 1 and key % 1 == 0 then last = key > last and key or last else isList = false end
  end
  if isList and last <= math.max(LONGEST_SPARSE_LIST, 2 * count) then return last, true end
  return count, false
end

---Checks a value, and counts the slots that its items take.
---@param value any
---@param depth integer
---@param used integer the slots that are taken so far
---@return integer used
local function measure(value, depth, used)
  local kind = type(value)
  if kind == "string" then
    check.text(value, "a string that is given to an effect")
  elseif kind == "table" then
    if depth > DEEPEST then check.fail("a table that is given to an effect holds itself, or is nested too deep") end
    used = used + measureTable(value)
    if used > MOST_VALUES then check.fail("a table that is given to an effect holds more than %d values", MOST_VALUES) end
    for key, item in pairs(value) do
      if type(key) == "string" then
        check.text(key, "a key that is given to an effect")
      elseif type(key) ~= "number" then
        check.fail("an effect can't be given a table with a %s for a key", type(key))
      end
      if type(item) ~= "number" then used = measure(item, depth + 1, used) end
    end
  elseif kind ~= "nil" and kind ~= "boolean" and kind ~= "number" then
    check.fail("an effect can't be given a %s", kind)
  end
  return used
end

---@param out ffi.cdata* a moonspark_value. The library reads only the fields that its kind names.
---@param value any
---@param used integer the slots that are taken so far
---@return integer used
local function write(out, value, used)
  local kind = type(value)
  if kind == "nil" then
    out.kind = NIL
  elseif kind == "boolean" then
    out.kind, out.boolean = BOOL, value
  elseif kind == "number" then
    out.kind, out.number = NUMBER, value
  elseif kind == "string" then
    out.kind, out.text = TEXT, value
  else
    local count, isList = measureTable(value)
    local at = used
    out.kind, out.items, out.item_count = isList and LIST or MAP, slots[at + 1], count
    used = used + count
    if isList then
      for index = 1, count do used = write(slots[at + index], rawget(value, index), used) end
    else
      for key, item in pairs(value) do
        at = at + 1
        keyTexts[at] = type(key) == "number" and ("%.17g"):format(key) or key
        slots[at].key = keyTexts[at]
        used = write(slots[at], item, used)
      end
    end
  end
  return used
end

---@param value any
---@return ffi.cdata* moonspark_value valid until the next call, and while `value` is alive and unchanged
function values.toC(value)
  reserve(measure(value, 1, 1))
  write(slots[1], value, 1)
  return slots[1]
end

---The library's keys are all text, so a key that spells a whole number is taken for that number.
---@param text string
---@return string|integer
local function toKey(text)
  local number = text:find("^%-?%d+$") and tonumber(text)
  return number and ("%.17g"):format(number) == text and number or text
end

---@param value ffi.cdata* a moonspark_value
---@return any
function values.toLua(value)
  local kind = value.kind
  if kind == BOOL then return value.boolean end
  if kind == NUMBER then return value.number end
  if kind == TEXT then return ffi.string(value.text) end
  if kind == COLOR then return { value.color[0], value.color[1], value.color[2], value.color[3] } end
  if kind ~= LIST and kind ~= MAP then return nil end
  local result = {}
  for index = 1, tonumber(value.item_count) do
    local item = value.items[index - 1]
    result[kind == LIST and index or toKey(ffi.string(item.key))] = values.toLua(item)
  end
  return result
end

local floats, floatRoom = nil, -1

---@param list number[]
---@param what string names each number in an error
---@return ffi.cdata* floats valid until the next call
function values.toFloats(list, what)
  if #list > floatRoom then floats, floatRoom = ffi.new("float[?]", #list), #list end
  check.numbers(list, what)
  local out = floats
  for index = 1, #list do out[index - 1] = list[index] end
  return out
end

return values
