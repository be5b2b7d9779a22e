-- Calls the shared library, and turns its failures into errors.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local check = require(here .. ".check")

-- The library calls back into Lua, which LuaJIT allows only beneath code that it hasn't compiled. So every call that can
-- log or read a file is made from this file.
jit.off(true, true)

ffi.cdef(require(here .. ".declarations"))

local C = require(here .. ".locate")()
local OK, STALE = C.MOONSPARK_OK, C.MOONSPARK_STALE
local library = { C = C }

---@return string
function library.lastError() return ffi.string(C.moonspark_last_error()) end

---Calls a function of the library.
---@param method ffi.cdata*
---@param ... any
---@return integer status
function library.try(method, ...)
  -- A tail call would leave this uncompiled function before the library is entered.
  local status = method(...)
  return status
end

---Raises the error for a status, unless the status is success or a stale handle.
---@param status integer
---@return boolean isDone false if a handle is stale
function library.accept(status)
  if status == OK or status == STALE then return status == OK end
  -- A script's fault begins with its own file and line.
  if status == C.MOONSPARK_SCRIPT then error(library.lastError(), 0) end
  return check.fail("%s", library.lastError())
end

---Calls a function of the library, and raises any failure but a stale handle.
---@param method ffi.cdata*
---@param ... any
---@return boolean isDone false if a handle is stale
function library.call(method, ...) return library.accept(method(...)) end

---@type (fun(): integer)[]
local unfreed = {}

---Has an object of the library freed once its handle has been collected. The collector may run beneath a call of the library,
---when the runtime is busy. `freeCollected` then tries again.
---@param handle ffi.cdata*
---@param free fun(handle: ffi.cdata*): integer gives a status. It must not refer to the owner of the handle.
function library.freeWhenCollected(handle, free)
  ffi.gc(handle, function(collected)
    if free(collected) == C.MOONSPARK_BUSY then unfreed[#unfreed + 1] = function() return free(collected) end end
  end)
end

function library.freeCollected()
  for index = #unfreed, 1, -1 do
    if unfreed[index]() ~= C.MOONSPARK_BUSY then table.remove(unfreed, index) end
  end
end

---@param handle ffi.cdata*
---@return string key the same for all copies of the handle
function library.keyOf(handle) return ffi.string(handle, ffi.sizeof("uint64_t")) end

return library
