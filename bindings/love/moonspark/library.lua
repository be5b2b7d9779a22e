-- Finds the shared library, and turns its failures into errors.

local ffi = require "ffi"
local here = (...):match("(.*)%.")

-- The library calls back into Lua, which LuaJIT allows only beneath code that it hasn't compiled.
jit.off(true, true)

ffi.cdef(require(here .. ".declarations"))

local FILE = ({ Windows = "moonspark.dll", OSX = "libmoonspark.dylib" })[ffi.os] or "libmoonspark.so"

---@return ffi.namespace*
local function open()
  local files = love.filesystem
  local places = { files.getSource() .. "/" .. FILE, files.getSourceBaseDirectory() .. "/" .. FILE, FILE }
  local failures = {}
  for _, place in ipairs(places) do
    local isOpen, result = pcall(ffi.load, place)
    if isOpen then return result end
    failures[#failures + 1] = result
  end
  error(("Moonspark needs %s, in or beside the game's folder, or installed:\n%s"):format(FILE, table.concat(failures, "\n")), 0)
end

local C = open()
local library = { C = C }

C.moonspark_set_log(function(_, _, message) print(ffi.string(message)) end, nil)

---Calls a function of the library. Gives false if a handle is stale, and raises any other failure.
---@param name string without its prefix
---@param ... any
---@return boolean
function library.call(name, ...)
  local status = C["moonspark_" .. name](...)
  if status == C.MOONSPARK_OK or status == C.MOONSPARK_STALE then return status == C.MOONSPARK_OK end
  error(ffi.string(C.moonspark_last_error()), 0)
end

---Likewise, for one whose last argument is its result.
---@param type string the result's C type
---@param name string
---@param ... any
---@return any result nil if a handle is stale
function library.get(type, name, ...)
  local result, args, count = ffi.new(type .. "[1]"), { ... }, select("#", ...) + 1
  args[count] = result
  -- A struct is copied, or it would refer to memory that is about to be collected.
  return library.call(name, unpack(args, 1, count)) and ffi.new(type, result[0]) or nil
end

return library
