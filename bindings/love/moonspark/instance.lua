-- One playing of an effect. Once it has finished, its methods do nothing.

local here = (...):match("(.*)%.")
local library, values = require(here .. ".library"), require(here .. ".values")

---@class moonspark.Instance
---@field runtime moonspark.Runtime
---@field effect moonspark.Effect
---@field handle ffi.cdata*
local Instance = {}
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

---It travels there during the next update, with births along the way.
---@param x number
---@param y number
function Instance:moveTo(x, y) self:call("move_to", x, y) end

---It is there at once.
---@param x number
---@param y number
function Instance:setPosition(x, y) self:call("teleport", x, y) end

---@param radians number
function Instance:setRotation(radians) self:call("set_rotation", radians) end

---@param scale number
function Instance:setScale(scale) self:call("set_scale", scale) end

---@param isFlipped boolean
function Instance:setFlipped(isFlipped) self:call("set_flip", isFlipped) end

---@param factor number from 0 to 16
function Instance:setTimeScale(factor) self:call("set_time_scale", factor) end

---@param isVisible boolean
function Instance:setVisible(isVisible) self:call("set_visible", isVisible) end

---@param isPaused boolean
function Instance:setPaused(isPaused) self:call("set_paused", isPaused) end

---Leaves it out of the runtime's `draw`, for its own.
---@param isAlone boolean
function Instance:setDrawnAlone(isAlone) self:call("set_drawn_alone", isAlone) end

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

---Ends its emission, and lets it play out.
function Instance:stop() self:call("stop") end

---Takes it away at once.
function Instance:remove()
  self:call("remove")
  self.runtime.instances[tostring(self.handle.id)] = nil
end

---@return boolean
function Instance:isActive() return self.runtime.instances[tostring(self.handle.id)] ~= nil end

---Draws one that is drawn alone.
function Instance:draw() self.runtime:drawPart(self.handle.id, -math.huge, math.huge) end

return Instance
