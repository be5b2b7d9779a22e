-- One playing of an effect. Once it has finished, its methods do nothing.

local here = (...):match("(.*)%.")
local library, values = require(here .. ".library"), require(here .. ".values")

---@class moonspark.Instance
---@field runtime moonspark.Runtime
---@field effect moonspark.Effect
---@field handle ffi.cdata*
local Instance = require(here .. ".setters")
Instance.__index = Instance

---@param effect moonspark.Effect
---@param handle ffi.cdata*
---@return moonspark.Instance
function Instance.new(effect, handle)
  local self = setmetatable({ runtime = effect.runtime, effect = effect, handle = handle }, Instance)
  self.runtime.instances[tostring(handle.id)] = self
  return self
end

---@private
---@param name string
---@param ... any
function Instance:call(name, ...) self.runtime:change(name, self.handle, ...) end

---@param param string
---@param value any
function Instance:set(param, value) self:call("set_value", param, values.toC(value)) end

---@param param string
---@return any
function Instance:get(param)
  local value = library.get("const moonspark_value *", "get_param", self.runtime.handle, self.handle, param)
  return value and values.toLua(value)
end

---@param event string
---@param args table?
function Instance:send(event, args) self:call("send", event, values.toC(args)) end

---Takes it away at once.
function Instance:remove()
  self:call("remove")
  self.runtime.instances[tostring(self.handle.id)] = nil
end

---@return boolean
function Instance:isActive() return self.runtime.instances[tostring(self.handle.id)] ~= nil end

---Draws an instance that `setDrawnAlone` has left out of the runtime's `draw`.
function Instance:draw() self.runtime:drawPart(self.handle.id, -math.huge, math.huge) end

return Instance
