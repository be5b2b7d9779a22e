-- Checks the arguments that a game gives, and raises errors at the game's own line.
--
-- In each function, `what` names the argument, as in "moveTo's x". A check that passes makes no garbage.

local check = {}

local FOLDER = debug.getinfo(1, "S").source:match("^(.*[/\\])")
local LARGEST_FLOAT = 3.4e38
local type = type

---Raises an error at the nearest line that is outside the binding.
---@param format string
---@param ... any
function check.fail(format, ...)
  local level = 1
  while true do
    local caller = debug.getinfo(level, "S")
    if not (caller and FOLDER and caller.source:sub(1, #FOLDER) == FOLDER) then break end
    level = level + 1
  end
  error(format:format(...), level)
end

---@param value any
---@param what string
---@param wanted string
function check.refuse(value, what, wanted)
  local kind, shown = type(value), tostring(value)
  if kind == "string" then shown = ("%q"):format(value) end
  if kind == "table" or kind == "function" then shown = "a " .. kind end
  check.fail("%s must be %s, not %s", what, wanted, shown)
end

---@param value any
---@return boolean
local function isFinite(value) return type(value) == "number" and value <= LARGEST_FLOAT and value >= -LARGEST_FLOAT end

---@param value any
---@param what string
function check.number(value, what)
  if not isFinite(value) then check.refuse(value, what, "a finite number") end
end

---@param list any[]
---@param what string names each item
function check.numbers(list, what)
  for index = 1, #list do
    if not isFinite(list[index]) then check.number(list[index], what) end
  end
end

---@param value any
---@param what string
---@param least number
---@param most number
function check.between(value, what, least, most)
  if not (type(value) == "number" and value >= least and value <= most) then
    check.refuse(value, what, most == math.huge and ("%s or more"):format(least) or ("from %s to %s"):format(least, most))
  end
end

---For C's int32_t. A fraction is dropped, as LÖVE drops it.
---@param value any
---@param what string
function check.integer(value, what) check.between(value, what, -2 ^ 31, 2 ^ 31 - 1) end

---For C's uint32_t.
---@param value any
---@param what string
function check.count(value, what) check.between(value, what, 0, 2 ^ 32 - 1) end

---@param value any a number, or a 64-bit integer of LuaJIT's
---@param what string
function check.seed(value, what)
  if type(value) ~= "cdata" then check.number(value, what) end
end

---@param value any
---@param what string
function check.boolean(value, what)
  if type(value) ~= "boolean" then check.refuse(value, what, "true or false") end
end

---@param value any
---@param what string
function check.text(value, what)
  if type(value) ~= "string" then check.refuse(value, what, "a string") end
  if value:find("\0", 1, true) then check.fail("%s can't hold a zero byte", what) end
end

---@param value any
---@param what string
function check.table(value, what)
  if type(value) ~= "table" then check.refuse(value, what, "a table") end
end

---@param value any
---@param what string
function check.rectangle(value, what)
  local isFour = type(value) == "table" and #value == 4
  if not (isFour and isFinite(value[1]) and isFinite(value[2]) and isFinite(value[3]) and isFinite(value[4])) then
    check.fail("%s must be four finite numbers: { left, top, right, bottom }", what)
  end
end

---@param choices table<string, any>
---@return string names in order, with commas
local function listOf(choices)
  local names = {}
  for name in pairs(choices) do names[#names + 1] = name end
  table.sort(names)
  return table.concat(names, ", ")
end

---@generic T
---@param name any
---@param what string
---@param choices table<string, T>
---@return T
function check.choice(name, what, choices)
  if choices[name] == nil then check.fail("'%s' is not %s; the choices are %s", tostring(name), what, listOf(choices)) end
  return choices[name]
end

---Makes a check for a table of options, which may be nil. The check gives the table, or an empty table.
---@param owner string the function that takes the options
---@param checks table<string, fun(value: any, what: string)> by the name of each option
---@param hasList boolean? whether the table has a list part too
---@return fun(options: any): table
function check.options(owner, checks, hasList)
  local none, names = {}, {}
  for name in pairs(checks) do names[name] = ("%s's %s"):format(owner, name) end
  local whole, anOption = owner .. "'s options", "an option of " .. owner
  return function(options)
    if options == nil then return none end
    check.table(options, whole)
    for name, value in pairs(options) do
      if not (hasList and type(name) == "number") then check.choice(name, anOption, checks)(value, names[name]) end
    end
    return options
  end
end

return check
