-- An object that a runtime holds for the game: a texture or a snapshot.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check = require(here .. ".library"), require(here .. ".check")

---@class moonspark.Resource
---@field private kind string
---@field private runtime moonspark.Runtime
---@field private handle ffi.cdata*?
---@field private destroy ffi.cdata*
local Resource = {}
Resource.__index = Resource

---@class moonspark.Texture: moonspark.Resource

---@class moonspark.Snapshot: moonspark.Resource
---@field instances table<string, moonspark.Instance> the objects of the instances that were playing

---@param kind string such as "a texture"
---@param runtime moonspark.Runtime
---@param handle ffi.cdata*
---@param destroy ffi.cdata* the library's function that frees it
---@return moonspark.Resource
function Resource.new(kind, runtime, handle, destroy)
  local runtimeHandle = ffi.new("moonspark_runtime", runtime.handle)
  library.freeWhenCollected(handle, function(collected) return library.try(destroy, runtimeHandle, collected) end)
  return setmetatable({ kind = kind, runtime = runtime, handle = handle, destroy = destroy }, Resource)
end

---Checks an argument.
---@param value any
---@param what string
---@param kind string
---@param runtime moonspark.Runtime
---@return ffi.cdata* handle
function Resource.handleOf(value, what, kind, runtime)
  if getmetatable(value) ~= Resource or value.kind ~= kind then check.refuse(value, what, kind .. " of Moonspark's") end
  if value.runtime ~= runtime then check.fail("%s belongs to another runtime", what) end
  return value.handle or check.fail("%s has been released", what)
end

---Frees it now, rather than when it is collected.
function Resource:release()
  if self.handle then library.call(self.destroy, self.runtime.handle, self.handle) end
  self.handle = nil
end

return Resource
