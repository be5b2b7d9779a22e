-- One playing of an effect. Once it has finished, its methods do nothing.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check, values = require(here .. ".library"), require(here .. ".check"), require(here .. ".values")
local pixels, Resource, Result = require(here .. ".pixels"), require(here .. ".resource"), require(here .. ".result")

local C = library.C

local OWN_TEXTURE = ffi.new("moonspark_texture")
local COLOR_KINDS = { color = true, colorRange = true, gradient = true }
local paramValue, seconds, extent = Result.new("moonspark_value"), ffi.new("double[1]"), ffi.new("moonspark_extent")
local extentMin, extentMax = extent.min, extent.max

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
  self.runtime.instances[library.keyOf(handle)] = self
  return self
end

---@private
---@param method ffi.cdata*
---@param ... any
---@return boolean isPlaying
function Instance:call(method, ...) return library.call(method, self.runtime.handle, self.handle, ...) end

---@param value any a colour, or a table that holds colours
---@return number? part of a colour, which is not from 0 to 1
local function partOutOfRange(value)
  if type(value) == "number" then return (value < 0 or value > 1) and value or nil end
  for key, item in pairs(type(value) == "table" and value or {}) do
    local part = key ~= "times" and partOutOfRange(item)
    if part then return part end
  end
end

---The library says only that such a table is not a colour, which misleads a game that counts to 255.
---@param effect moonspark.Effect
---@param name string
---@param value any
local function explainColor(effect, name, value)
  for _, param in ipairs(effect:getParams()) do
    local part = param.name == name and COLOR_KINDS[param.kind] and type(value) == "table" and partOutOfRange(value)
    if part then check.fail("param '%s' takes colours whose parts are from 0 to 1, not %s", name, part) end
  end
end

---@param param string
---@param value any nil gives the param its default again
function Instance:set(param, value)
  check.text(param, "a param's name")
  local status = library.try(C.moonspark_set_value, self.runtime.handle, self.handle, param, values.toC(value))
  if status == C.MOONSPARK_INVALID then explainColor(self.effect, param, value) end
  library.accept(status)
end

---@param param string
---@return any
function Instance:get(param)
  check.text(param, "a param's name")
  if self:call(C.moonspark_get_param, param, paramValue.out) then return values.toLua(paramValue:read()) end
  return nil
end

---Has one of the script's `events` called in the instance's next step.
---@param event string
---@param args any
---@return boolean isQueued false if the instance is gone, or too many events are waiting for it
function Instance:send(event, args)
  check.text(event, "an event's name")
  local status = library.try(C.moonspark_send, self.runtime.handle, self.handle, event, values.toC(args))
  -- A full queue is no mistake of the game's: it fills while the instance is paused. The library logs the loss.
  if status == C.MOONSPARK_LIMIT and library.lastError():find("(queued_events)", 1, true) then return false end
  return library.accept(status)
end

---Makes an emitter's births fall on the pixels whose alpha is above 0, centred on the instance, in place of its shape.
---@param emitter string
---@param image love.ImageData? nil for the emitter's own shape again
---@param hasColors boolean? whether each birth takes its pixel's colour too
function Instance:setMask(emitter, image, hasColors)
  check.text(emitter, "an emitter's name")
  if hasColors ~= nil then check.boolean(hasColors, "setMask's hasColors") end
  if image == nil then
    self:call(C.moonspark_clear_mask, emitter)
  else
    self:call(hasColors and C.moonspark_set_mask_with_colors or C.moonspark_set_mask, emitter, pixels.of(image, "setMask's image"))
  end
end

---Makes an emitter draw a texture in place of its own. It is cut into the emitter's columns and rows.
---@param emitter string
---@param texture moonspark.Texture? nil for the emitter's own again
function Instance:setTexture(emitter, texture)
  check.text(emitter, "an emitter's name")
  local handle = texture == nil and OWN_TEXTURE or Resource.handleOf(texture, "setTexture's texture", "a texture", self.runtime)
  self:call(C.moonspark_set_texture, emitter, handle)
end

---@return number? seconds its `e.time`, or nil once it is gone
function Instance:getTime() return self:call(C.moonspark_get_time, seconds) and seconds[0] or nil end

---The upright rectangle round all that it draws, or nil if it draws nothing. That costs about as much as drawing it.
---@return number? left, number? top, number? right, number? bottom
function Instance:getExtent()
  if not self:call(C.moonspark_get_extent, extent) or extent.is_empty then return nil end
  return extentMin[0], extentMin[1], extentMax[0], extentMax[1]
end

---Takes it away at once, with no call of `onFinish`.
function Instance:remove()
  self:call(C.moonspark_remove)
  self.runtime.instances[library.keyOf(self.handle)] = nil
end

---@return boolean
function Instance:isActive() return self:call(C.moonspark_get_time, seconds) end

---Draws an instance that `setDrawnAlone` has left out of the runtime's `draw`.
function Instance:draw() self.runtime.drawing:draw(self.handle, 0, 0) end

return Instance
