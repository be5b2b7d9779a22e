-- Holds effects, steps them, and hands their events to the game.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, values = require(here .. ".library"), require(here .. ".values")
local Collider, Effect = require(here .. ".collider"), require(here .. ".effect")
local Files, camera, context = require(here .. ".files"), require(here .. ".camera"), require(here .. ".context")

local C = library.C

---@class moonspark.Settings
---@field seed integer?
---@field stepRate number? steps in a second
---@field threads integer?

---@class moonspark.Runtime
---@field onSignal fun(instance: moonspark.Instance?, name: string, args: any)?
---@field onFinish fun(instance: moonspark.Instance)?
---@field onReload fun(effect: moonspark.Effect)?
---@field onError fun(message: string, effect: moonspark.Effect)? by default, it prints
---@field handle ffi.cdata*
---@field effects table<string, moonspark.Effect>
---@field instances table<string, moonspark.Instance>
---@field private files moonspark.Files
---@field private contextId integer?
local Runtime = {}
Runtime.__index = Runtime

---@param handle ffi.cdata*
local function destroy(handle) library.call("destroy", handle) end

---@param settings moonspark.Settings?
---@return moonspark.Runtime
function Runtime.new(settings)
  settings = settings or {}
  local config = ffi.new("moonspark_config", {
    size = ffi.sizeof("moonspark_config"),
    step_rate = settings.stepRate,
    threads = settings.threads,
    has_seed = settings.seed ~= nil,
    seed = settings.seed,
  })
  local handle = ffi.gc(library.get("moonspark_runtime", "create", config), destroy)
  return setmetatable({
    handle = handle,
    effects = {},
    instances = {},
    files = Files.new(handle),
  }, Runtime)
end

---Calls a function of the library that may change what there is to draw.
---@param name string
---@param ... any
function Runtime:change(name, ...)
  library.call(name, self.handle, ...)
end

---Loads a script through love.filesystem. A fault in it is an error.
---@param path string
---@param root string? the folder that it may read from; by default its own
---@return moonspark.Effect
function Runtime:newEffect(path, root) return Effect.new(self, path, root) end

---@param kind moonspark.ShapeKind
---@param shape moonspark.Shape
---@return moonspark.Collider
function Runtime:newCollider(kind, shape) return Collider.new(self, kind, shape) end

---Sets what scripts see as `e.shared[name]`.
---@param name string
---@param value any
function Runtime:share(name, value) self:change("share", name, values.toC(value)) end

---@param quality number from 0 to 1
function Runtime:setQuality(quality) self:change("set_quality", quality) end

---@param group integer
---@param factor number from 0 to 16
function Runtime:setGroupTimeScale(group, factor) self:change("set_group_time_scale", group, factor) end

---@return integer particles
function Runtime:getCount()
  local stats = library.get("const moonspark_stats *", "get_stats", self.handle)
  return stats and tonumber(stats.particles) or 0
end

---@private
---@param event ffi.cdata*
function Runtime:deliver(event)
  local id = tostring(event.instance.id)
  local instance, effect = self.instances[id], self.effects[tostring(event.effect.id)]
  if event.kind == C.MOONSPARK_EVENT_FINISHED then
    self.instances[id] = nil
    if self.onFinish and instance then self.onFinish(instance) end
  elseif event.kind == C.MOONSPARK_EVENT_SIGNAL and self.onSignal then
    self.onSignal(instance, ffi.string(event.name), values.toLua(event.args))
  elseif event.kind == C.MOONSPARK_EVENT_RELOADED and self.onReload then
    self.onReload(effect)
  elseif event.kind == C.MOONSPARK_EVENT_ERROR then
    local message = ("%s:%d: %s"):format(ffi.string(event.path), event.line, ffi.string(event.message))
    if self.onError then self.onError(message, effect) else print(message) end
  end
end

---Reloads what has been saved, steps, and calls the callbacks.
---@param dt number
function Runtime:update(dt)
  self.files:look()
  self:change("update", dt)
  while true do
    local event = library.get("const moonspark_event *", "poll", self.handle)
    if event == nil then return end
    self:deliver(event)
  end
end

---@param instance ffi.cdata*|integer the id of one that is drawn alone, or 0 for all the others
---@param lowest number
---@param highest number
function Runtime:drawPart(instance, lowest, highest)
  love.graphics.flushBatch()
  if self.contextId ~= context.id() then
    library.call("gl_create", self.handle, context.loader)
    self.contextId = context.id()
  end
  local matrix = ffi.new("float[16]")
  camera.writeMatrix(matrix)
  library.call("gl_draw", self.handle, matrix, ffi.new("moonspark_draw_options", {
    size = ffi.sizeof("moonspark_draw_options"),
    has_layers = true,
    lowest_layer = math.max(lowest, -2 ^ 31),
    highest_layer = math.min(highest, 2 ^ 31 - 1),
    instance = { instance },
    has_tint = true,
    tint = { love.graphics.getColor() },
    is_linear = love.graphics.isGammaCorrect(),
  }))
end

---Draws all the layers, or those from one to another, with the present transform and colour.
---@param lowest integer?
---@param highest integer?
function Runtime:draw(lowest, highest) self:drawPart(0, lowest or -math.huge, highest or math.huge) end

---Frees it now, rather than when it is collected.
function Runtime:release()
  self:change("destroy")
  self.effects, self.instances = {}, {}
end

return Runtime
