-- Shapes the globals that scripts see. Returns nothing.
local native, globals = ...
local concat, error, pcall, select, tostring, type, xpcall = table.concat, error, pcall, select, tostring, type, xpcall

for _, name in { "loadstring", "getfenv", "setfenv" } do
  globals[name] = nil
end

-- The time limit is raised again at every call and loop, so it can't be caught. The memory limit is raised once, so
-- whatever catches errors must pass it on.
local function relay(ok, ...)
  if not ok and ... == "not enough memory" then native.out_of_memory() end
  return ok, ...
end

function globals.pcall(...)
  return relay(pcall(...))
end

-- There may be no memory left to run the handler with, so the result is looked at too.
function globals.xpcall(body, handler, ...)
  return relay(xpcall(body, function(problem)
    relay(false, problem)
    return handler(problem)
  end, ...))
end

local resume = coroutine.resume
function coroutine.resume(...)
  return relay(resume(...))
end

local create = coroutine.create
local function unwrap(ok, ...)
  if not ok then error(..., 0) end
  return ...
end
function coroutine.wrap(body)
  local thread = create(body)
  return function(...) return unwrap(relay(resume(thread, ...))) end
end

-- The time limit is checked only while Lua code runs. These functions could stay in C for much longer than it.
local MOST_WORK = 2 ^ 28

local function bounded(name, work)
  if work > MOST_WORK then error(name .. " would take longer than the time limit (step_time)", 0) end
end

for _, name in { "find", "split" } do
  local search = string[name]
  string[name] = function(text, part, ...)
    if type(text) == "string" and type(part) == "string" then bounded("string." .. name, #text * #part / 8) end
    return search(text, part, ...)
  end
end

local move, rep, sort, tonumber = table.move, string.rep, table.sort, tonumber
function table.move(from, first, last, ...)
  bounded("table.move", ((tonumber(last) or 0) - (tonumber(first) or 0) + 1) * 32)
  return move(from, first, last, ...)
end

function string.rep(text, count)
  return text == "" and "" or rep(text, count)
end

local function less(a, b) return a < b end
function table.sort(list, before)
  return sort(list, before or less)
end

function math.randomseed() end

function globals.print(...)
  if not native.may_print() then return end
  local parts = { ... }
  for i = 1, select("#", ...) do
    parts[i] = tostring(parts[i])
  end
  native.print(concat(parts, " "))
end

local modules = {}
native.modules = modules
function globals.require(name)
  local file, body = native.module(name)
  if not file then return native.bit end
  if modules[file] == nil then
    local result = body(name)
    modules[file] = result == nil or result
  end
  return modules[file]
end
