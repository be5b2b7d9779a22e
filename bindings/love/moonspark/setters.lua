-- Generated from src/runtime/instance.rs by `MOONSPARK_BLESS=1 cargo test --all-features setters`. Don't edit it.

local here = (...):match("(.*)%.")
local C, check = require(here .. ".library").C, require(here .. ".check")

---@class moonspark.Instance
local Instance = {}

---Says where the instance is now. It travels there in a straight line during the next update.
---@param x number
---@param y number
function Instance:moveTo(x, y)
  check.number(x, "moveTo's x")
  check.number(y, "moveTo's y")
  self:call(C.moonspark_move_to, x, y)
end

---Puts the instance somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
---@param x number
---@param y number
function Instance:setPosition(x, y)
  check.number(x, "setPosition's x")
  check.number(y, "setPosition's y")
  self:call(C.moonspark_teleport, x, y)
end

---Turns the instance to an angle in radians, by the shortest arc during the next update.
---@param radians number
function Instance:setRotation(radians)
  check.number(radians, "setRotation's radians")
  self:call(C.moonspark_set_rotation, radians)
end

---Makes the instance `scale` times its own size.
---@param scale number
function Instance:setScale(scale)
  check.number(scale, "setScale's scale")
  self:call(C.moonspark_set_scale, scale)
end

---Mirrors the instance left to right, as when a character turns, or puts it back. A flip comes before the rotation.
---@param isFlipped boolean
function Instance:setFlipped(isFlipped)
  check.boolean(isFlipped, "setFlipped's isFlipped")
  self:call(C.moonspark_set_flip, isFlipped)
end

---Makes the instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
---@param factor number
function Instance:setTimeScale(factor)
  check.number(factor, "setTimeScale's factor")
  self:call(C.moonspark_set_time_scale, factor)
end

---Moves the instance to a group, whose time scale then multiplies the instance's own. The default is group 0.
---@param group integer
function Instance:setGroup(group)
  check.count(group, "setGroup's group")
  self:call(C.moonspark_set_group, group)
end

---At the limit on particles, the instance's births replace the oldest particles of instances with a lower
---priority, where they would otherwise be dropped. The default is 0.
---@param priority integer
function Instance:setPriority(priority)
  check.integer(priority, "setPriority's priority")
  self:call(C.moonspark_set_priority, priority)
end

---Leaves the instance out of frames, or puts it back. It plays on meanwhile.
---@param isVisible boolean
function Instance:setVisible(isVisible)
  check.boolean(isVisible, "setVisible's isVisible")
  self:call(C.moonspark_set_visible, isVisible)
end

---Gives the instance batches of its own, so that the host can sort it among its own sprites.
---@param isAlone boolean
function Instance:setDrawnAlone(isAlone)
  check.boolean(isAlone, "setDrawnAlone's isAlone")
  self:call(C.moonspark_set_drawn_alone, isAlone)
end

---Makes the instance pause while both its position and all that it draws are more than `margin` outside the view.
---With no margin, it plays on wherever it is. A one-shot never pauses, and any other instance first plays out what
---it emits only once. It also takes a step for each event, and every step once it has been stopped.
---@param margin number?
function Instance:setPausedOutOfView(margin)
  if margin ~= nil then check.number(margin, "setPausedOutOfView's margin") end
  self:call(C.moonspark_set_paused_out_of_view, margin ~= nil, margin or 0)
end

---Gives the script's `e.bounds` by two opposite corners.
---@param cornerX number
---@param cornerY number
---@param oppositeX number
---@param oppositeY number
function Instance:setBounds(cornerX, cornerY, oppositeX, oppositeY)
  check.number(cornerX, "setBounds's cornerX")
  check.number(cornerY, "setBounds's cornerY")
  check.number(oppositeX, "setBounds's oppositeX")
  check.number(oppositeY, "setBounds's oppositeY")
  self:call(C.moonspark_set_bounds, cornerX, cornerY, oppositeX, oppositeY)
end

---Sets the number that is added to the `layer` of each of the instance's emitters.
---@param offset integer
function Instance:setLayerOffset(offset)
  check.integer(offset, "setLayerOffset's offset")
  self:call(C.moonspark_set_layer_offset, offset)
end

---Freezes the instance, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
---@param paused boolean
function Instance:setPaused(paused)
  check.boolean(paused, "setPaused's paused")
  self:call(C.moonspark_set_paused, paused)
end

---Ends the instance's emission, `tick` and events, after the events already sent. What is alive plays out, and then
---the instance is reported as finished. An instance that has taken no step yet still gives its first burst.
function Instance:stop()
  self:call(C.moonspark_stop)
end

return Instance
