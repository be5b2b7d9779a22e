-- Holds effects and the world that they play in, steps them, and draws them.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check, values = require(here .. ".library"), require(here .. ".check"), require(here .. ".values")
local events, paths, pixels = require(here .. ".events"), require(here .. ".paths"), require(here .. ".pixels")
local Collider, Drawing, Effect = require(here .. ".collider"), require(here .. ".drawing"), require(here .. ".effect")
local Files, Loader, Resource = require(here .. ".files"), require(here .. ".loader"), require(here .. ".resource")
local Result, toConfig = require(here .. ".result"), require(here .. ".settings")

local C = library.C

local LOWEST_LAYER, HIGHEST_LAYER = -2 ^ 31, 2 ^ 31 - 1
local IS_BY_EMITTER = { played = false, emitter = true }
local totals, fieldArea = Result.new("moonspark_stats"), ffi.new("float[4]")

---@class moonspark.Stats
---@field steps integer
---@field instances integer
---@field children integer the child effects under the instances
---@field particles integer with beams' and trails' points: what the limit `particles` bounds
---@field droppedEvents integer signals and events that found a queue full
---@field droppedChildren integer children that were too many, or nested too deep
---@field luaMemory integer the bytes that scripts use
---@field drawCalls integer

---@class moonspark.Runtime
---@field onSignal fun(instance: moonspark.Instance?, name: string, args: any, step: integer)?
---@field onFinish fun(instance: moonspark.Instance)?
---@field onReload fun(effect: moonspark.Effect)?
---@field onSlow fun(effect: moonspark.Effect)?
---@field onError fun(message: string, effect: moonspark.Effect, instance: moonspark.Instance?)? by default, it prints
---@field handle ffi.cdata*
---@field effects table<string, moonspark.Effect> by the keys of their handles
---@field instances table<string, moonspark.Instance> likewise
---@field hasRemovedMany boolean whether `instances` may hold instances that have gone with no event
---@field files moonspark.Files
---@field drawing moonspark.Drawing
---@field private loader moonspark.Loader
local Runtime = {}
Runtime.__index = Runtime

---A misspelt callback would never be called, so it is an error.
---@param name any
---@param value any
function Runtime:__newindex(name, value)
  if type(name) == "string" and name:find("^on%u") then check.choice(name, "a callback of the runtime", events.CALLBACKS) end
  rawset(self, name, value)
end

---@param drawing moonspark.Drawing
---@return fun(handle: ffi.cdata*): integer
local function destroyer(drawing)
  return function(handle)
    drawing:release()
    return library.try(C.moonspark_destroy, handle)
  end
end

---@param settings moonspark.Settings?
---@return moonspark.Runtime
function Runtime.new(settings)
  local config, handle = toConfig(settings), ffi.new("moonspark_runtime")
  library.call(C.moonspark_create, config, handle)
  local drawing, files = Drawing.new(ffi.new("moonspark_runtime", handle), config.pixels_per_unit), Files.new()
  library.freeWhenCollected(handle, destroyer(drawing))
  return setmetatable({
    handle = handle,
    effects = {},
    instances = {},
    hasRemovedMany = false,
    files = files,
    drawing = drawing,
    loader = Loader.new(handle, files),
  }, Runtime)
end

---For the binding's own use: calls a function of the library on this runtime.
---@param method ffi.cdata*
---@param ... any
---@return boolean isDone false if a handle is stale
function Runtime:call(method, ...) return library.call(method, self.handle, ...) end

---The same, for a function that makes an object, which a released runtime can't.
---@param method ffi.cdata*
---@param ... any
function Runtime:make(method, ...)
  if not self:call(method, ...) then check.fail("the runtime has been released") end
end

-- Effects and their files

---Loads a script through love.filesystem. A fault in it is an error.
---@param path string
---@param root string? the folder that it may read from; by default its own
---@return moonspark.Effect
function Runtime:newEffect(path, root)
  local handle = ffi.new("moonspark_effect")
  root, path = paths.split(path, root)
  self.files:makeCurrent()
  self:make(C.moonspark_load_memory, root, path, handle)
  return Effect.new(self, handle)
end

---Loads a script on another thread. A later update or step calls `onLoad`, with the effect or with nil and a message.
---@param path string
---@param onLoad fun(effect: moonspark.Effect?, message: string?)
---@param root string? as for newEffect
function Runtime:loadEffect(path, onLoad, root)
  if type(onLoad) ~= "function" then check.refuse(onLoad, "loadEffect's onLoad", "a function") end
  root, path = paths.split(path, root)
  self.loader:add { root = root, path = path, onLoad = onLoad }
end

---Gives effects a script, module or image from memory, in front of love.filesystem. The effects that use the path reload.
---@param path string
---@param contents string? nil takes the file away again
function Runtime:setFile(path, contents)
  check.text(path, "setFile's path")
  if contents == nil then
    self:call(C.moonspark_remove_file, paths.plain(path))
  else
    if type(contents) ~= "string" then check.refuse(contents, "setFile's contents", "a string") end
    self:call(C.moonspark_put_file, paths.plain(path), contents, #contents)
  end
end

---Copies an image, for an instance's `setTexture`.
---@param image love.ImageData
---@return moonspark.Texture
function Runtime:newTexture(image)
  local handle, width, height, rgba = ffi.new("moonspark_texture"), pixels.of(image, "newTexture's image")
  self:make(C.moonspark_create_texture, width, height, rgba, handle)
  return Resource.new("a texture", self, handle, C.moonspark_destroy_texture) --[[@as moonspark.Texture]]
end

-- Time

---@private
---@param method ffi.cdata* moonspark_update or moonspark_step
---@param ... any
function Runtime:advance(method, ...)
  library.freeCollected()
  local job, loaded, message = self.loader:takeEnded()
  if job then job.onLoad(loaded and Effect.new(self, loaded), message) end
  self.files:look(self.handle)
  self.files:makeCurrent()
  self.drawing:beginPicture()
  self:call(method, ...)
  events.deliver(self)
  if self.hasRemovedMany then
    self.hasRemovedMany = false
    for key, instance in pairs(self.instances) do
      if not instance:isActive() then self.instances[key] = nil end
    end
  end
end

---Reloads what has been saved, takes the steps that fit in `dt`, and calls the callbacks.
---@param dt number
function Runtime:update(dt)
  if type(dt) ~= "number" then check.refuse(dt, "update's dt", "a number") end
  self:advance(C.moonspark_update, dt)
end

---Like `update`, but takes exactly one step, for a game with a fixed step of its own.
function Runtime:step() self:advance(C.moonspark_step) end

---For a game that calls `step`: makes draws show the moment that is so far from the step before the last to the last.
---@param fraction number? from 0 to 1, or nil for the runtime's own time
function Runtime:setStepFraction(fraction)
  if fraction ~= nil then check.number(fraction, "setStepFraction's fraction") end
  self.drawing.stepFraction = fraction
end

---Bounds the time that an update spends on its steps after the first. Past that, the effects that cost most run slow.
---@param seconds number by default 0.016; math.huge is no bound
function Runtime:setUpdateBudget(seconds)
  check.between(seconds, "setUpdateBudget's seconds", 0, math.huge)
  self:call(C.moonspark_set_update_budget, seconds)
end

---Bounds the time that an update or a step spends on `prewarm` and on late starts.
---@param seconds number by default 0.004 in an update; math.huge is no bound
function Runtime:setPrewarmBudget(seconds)
  check.between(seconds, "setPrewarmBudget's seconds", 0, math.huge)
  self:call(C.moonspark_set_prewarm_budget, seconds)
end

---@param group integer
---@param factor number from 0 to 16
function Runtime:setGroupTimeScale(group, factor)
  check.count(group, "setGroupTimeScale's group")
  check.number(factor, "setGroupTimeScale's factor")
  self:call(C.moonspark_set_group_time_scale, group, factor)
end

---@param instances table<string, moonspark.Instance>
---@return table<string, moonspark.Instance>
local function copyOf(instances)
  local copy = {}
  for key, instance in pairs(instances) do copy[key] = instance end
  return copy
end

---Copies all that plays: instances, particles, scripts' variables, colliders, shared values and the time.
---@return moonspark.Snapshot
function Runtime:newSnapshot()
  local handle = ffi.new("moonspark_snapshot")
  self:make(C.moonspark_create_snapshot, handle)
  local snapshot = Resource.new("a snapshot", self, handle, C.moonspark_destroy_snapshot) --[[@as moonspark.Snapshot]]
  snapshot.instances = copyOf(self.instances)
  return snapshot
end

---Goes back to a snapshot, which can be used again. It is an error if an effect that was playing has since been reloaded or released.
---@param snapshot moonspark.Snapshot
function Runtime:restore(snapshot)
  local handle = Resource.handleOf(snapshot, "restore's snapshot", "a snapshot", self)
  if not self:call(C.moonspark_restore, handle) then check.fail("%s", library.lastError()) end
  self.instances, self.hasRemovedMany = copyOf(snapshot.instances), true
end

-- Instances

---Takes all instances away at once, with no call of `onFinish`. The effects stay loaded.
function Runtime:removeAll()
  self:call(C.moonspark_remove_all)
  self.hasRemovedMany = true
end

---Takes a group's instances away at once, with no call of `onFinish`.
---@param group integer
function Runtime:removeGroup(group)
  check.count(group, "removeGroup's group")
  self:call(C.moonspark_remove_group, group)
  self.hasRemovedMany = true
end

---Thins out every emitter that isn't `essential`.
---@param quality number from 0 to 1
function Runtime:setQuality(quality)
  check.number(quality, "setQuality's quality")
  self:call(C.moonspark_set_quality, quality)
end

-- The world

---@param kind moonspark.ShapeKind
---@param shape moonspark.Shape
---@return moonspark.Collider
function Runtime:newCollider(kind, shape) return Collider.new(self, kind, shape) end

---Sets what scripts see as `e.shared[name]`.
---@param name string
---@param value any plain data; nil removes the name
function Runtime:share(name, value)
  check.text(name, "share's name")
  self:call(C.moonspark_share, name, values.toC(value))
end

---Sets a field, which scripts call with a place: `e.shared[name](x, y)`.
---@param name string
---@param columns integer
---@param rows integer
---@param area number[] left, top, right and bottom
---@param numbers number[] cell by cell, in rows from the top; 1 to 4 for each cell
function Runtime:shareField(name, columns, rows, area, numbers)
  check.text(name, "shareField's name")
  check.count(columns, "shareField's columns")
  check.count(rows, "shareField's rows")
  check.rectangle(area, "shareField's area")
  check.table(numbers, "shareField's numbers")
  fieldArea[0], fieldArea[1], fieldArea[2], fieldArea[3] = area[1], area[2], area[3], area[4]
  self:call(C.moonspark_share_field, name, columns, rows, fieldArea, values.toFloats(numbers, "each number of a field"), #numbers)
end

---Makes a point into 0, 0, by moving instances, particles, colliders, fields, the view and the bounds with no travel.
---@param x number
---@param y number
function Runtime:shiftOrigin(x, y)
  check.number(x, "shiftOrigin's x")
  check.number(y, "shiftOrigin's y")
  self:call(C.moonspark_shift_origin, x, y)
end

-- Drawing

---@param what string
---@return boolean isGiven false if all four sides are nil
local function checkSides(what, left, top, right, bottom)
  if left == nil and top == nil and right == nil and bottom == nil then return false end
  check.number(left, what)
  check.number(top, what)
  check.number(right, what)
  check.number(bottom, what)
  return true
end

---Fixes `e.bounds` for the instances that have no bounds of their own. With no arguments, it follows the camera again.
---@param left number?
---@param top number?
---@param right number?
---@param bottom number?
function Runtime:setBounds(left, top, right, bottom)
  checkSides("each of setBounds' four sides", left, top, right, bottom)
  self.drawing:setBounds(left, top, right, bottom)
end

---Says what is in view, for culling and `setPausedOutOfView`. With no arguments, the view is what the draws show again.
---@param left number?
---@param top number?
---@param right number?
---@param bottom number?
function Runtime:setView(left, top, right, bottom)
  if checkSides("each of setView's four sides", left, top, right, bottom) then
    self:call(C.moonspark_set_view, left, top, right, bottom)
  else
    self:call(C.moonspark_clear_view)
  end
end

---Within a layer, "played" draws each instance whole. "emitter" draws all instances' first emitters, then their second,
---so that instances that overlap share draw calls too.
---@param order "played"|"emitter"
function Runtime:setDrawOrder(order)
  self:call(C.moonspark_set_order_by_emitter, check.choice(order, "a draw order", IS_BY_EMITTER))
end

---@param layer any
---@param what string
---@return integer
local function clampedLayer(layer, what)
  if type(layer) ~= "number" or layer ~= layer then check.refuse(layer, what, "a number") end
  return math.max(LOWEST_LAYER, math.min(layer, HIGHEST_LAYER))
end

---Draws all the layers, or the layers from `lowest` to `highest`, with the present transform and colour.
---@param lowest number?
---@param highest number?
function Runtime:draw(lowest, highest)
  lowest, highest = clampedLayer(lowest or LOWEST_LAYER, "draw's lowest"), clampedLayer(highest or HIGHEST_LAYER, "draw's highest")
  self.drawing:draw(nil, math.ceil(lowest), math.floor(highest))
end

-- Statistics

---@return integer particles
function Runtime:getCount()
  return self:call(C.moonspark_get_stats, totals.out) and totals:read() and totals:size("particles") or 0
end

---The draw calls since the last update, which love.graphics.getStats doesn't count.
---@return integer
function Runtime:getDrawCalls() return self.drawing:getDrawCalls() end

---@return moonspark.Stats? stats nil once it has been released
function Runtime:getStats()
  local stats = self:call(C.moonspark_get_stats, totals.out) and totals:read()
  return stats and {
    steps = tonumber(stats.steps),
    instances = tonumber(stats.instances),
    children = tonumber(stats.children),
    particles = tonumber(stats.particles),
    droppedEvents = tonumber(stats.dropped_events),
    droppedChildren = tonumber(stats.dropped_children),
    luaMemory = tonumber(stats.lua_memory),
    drawCalls = self:getDrawCalls(),
  } or nil
end

---Frees it now, rather than when it is collected.
function Runtime:release()
  self.loader:cancel()
  library.accept(destroyer(self.drawing)(self.handle))
  self.effects, self.instances = {}, {}
end

return Runtime
