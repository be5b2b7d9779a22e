-- Generated from src/runtime/instance.rs by `MOONSPARK_BLESS=1 cargo test --all-features setters`. Don't edit it.

---@class moonspark.Instance
local Instance = {}

---Says where the instance is now. It travels there in a straight line during the next update.
---@param x number
---@param y number
function Instance:moveTo(x, y) self:call("move_to", x, y) end

---Puts the instance somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
---@param x number
---@param y number
function Instance:setPosition(x, y) self:call("teleport", x, y) end

---Turns the instance to an angle in radians, by the shortest arc during the next update.
---@param radians number
function Instance:setRotation(radians) self:call("set_rotation", radians) end

---Makes the instance `scale` times its own size.
---@param scale number
function Instance:setScale(scale) self:call("set_scale", scale) end

---Mirrors the instance left to right, as when a character turns, or puts it back. A flip comes before the rotation.
---@param isFlipped boolean
function Instance:setFlipped(isFlipped) self:call("set_flip", isFlipped) end

---Makes the instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
---@param factor number
function Instance:setTimeScale(factor) self:call("set_time_scale", factor) end

---Moves the instance to a group, whose time scale then multiplies the instance's own. The default is group 0.
---@param group integer
function Instance:setGroup(group) self:call("set_group", group) end

---At the limit on particles, the instance's births replace the oldest particles of instances with a lower
---priority, where they would otherwise be dropped. The default is 0.
---@param priority integer
function Instance:setPriority(priority) self:call("set_priority", priority) end

---Leaves the instance out of frames, or puts it back. It plays on meanwhile.
---@param isVisible boolean
function Instance:setVisible(isVisible) self:call("set_visible", isVisible) end

---Gives the instance batches of its own, so that the host can sort it among its own sprites.
---@param isAlone boolean
function Instance:setDrawnAlone(isAlone) self:call("set_drawn_alone", isAlone) end

---Makes the instance pause while both its position and all that it draws are more than `margin` outside the view.
---With no margin, it plays on wherever it is. A one-shot never pauses, and any other instance first plays out what
---it emits only once. It also takes a step for each event, and every step once it has been stopped.
---@param margin number?
function Instance:setPausedOutOfView(margin) self:call("set_paused_out_of_view", margin ~= nil, margin or 0) end

---Gives the script's `e.bounds` by two opposite corners.
---@param cornerX number
---@param cornerY number
---@param oppositeX number
---@param oppositeY number
function Instance:setBounds(cornerX, cornerY, oppositeX, oppositeY) self:call("set_bounds", cornerX, cornerY, oppositeX, oppositeY) end

---Sets the number that is added to the `layer` of each of the instance's emitters.
---@param offset integer
function Instance:setLayerOffset(offset) self:call("set_layer_offset", offset) end

---Freezes the instance, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
---@param paused boolean
function Instance:setPaused(paused) self:call("set_paused", paused) end

---Ends the instance's emission, `tick` and events, after the events already sent. What is alive plays out, and then
---the instance is reported as finished. An instance that has taken no step yet still gives its first burst.
function Instance:stop() self:call("stop") end

return Instance
