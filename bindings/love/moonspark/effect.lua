-- A loaded script.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check = require(here .. ".library"), require(here .. ".check")
local Instance, reports = require(here .. ".instance"), require(here .. ".reports")

local C = library.C

---@class moonspark.PlayOptions
---@field rotation number?
---@field scale number?
---@field layer integer? added to each emitter's
---@field seed integer?
---@field bounds number[]? left, top, right and bottom; by default they follow the camera
---@field params table<string, any>?
---@field group integer?
---@field time number? starts it as if it had been playing for so many seconds

local checkOptions = check.options("play", {
  rotation = check.number,
  scale = check.number,
  layer = check.integer,
  seed = check.seed,
  bounds = check.rectangle,
  params = check.table,
  group = check.count,
  time = check.number,
})

local given = ffi.new("moonspark_play_options", { size = ffi.sizeof("moonspark_play_options") })

---@class moonspark.Effect
---@field runtime moonspark.Runtime
---@field handle ffi.cdata*
local Effect = {}
Effect.__index = Effect

---@param runtime moonspark.Runtime
---@param handle ffi.cdata*
---@return moonspark.Effect
function Effect.new(runtime, handle)
  local self = setmetatable({ runtime = runtime, handle = handle }, Effect)
  runtime.effects[library.keyOf(handle)] = self
  return self
end

---@param instance moonspark.Instance
---@param params table<string, any>
local function setAll(instance, params)
  for param, value in pairs(params) do instance:set(param, value) end
end

---If this raises an error, nothing is left playing.
---@param x number
---@param y number
---@param options moonspark.PlayOptions?
---@return moonspark.Instance
function Effect:play(x, y, options)
  check.number(x, "play's x")
  check.number(y, "play's y")
  options = checkOptions(options)
  given.rotation, given.scale, given.layer_offset = options.rotation or 0, options.scale or 1, options.layer or 0
  given.has_seed, given.seed = options.seed ~= nil, options.seed or 0
  given.group, given.time = options.group or 0, options.time or 0
  local handle = ffi.new("moonspark_instance")
  if not self.runtime:call(C.moonspark_play, self.handle, x, y, given, handle) then check.fail("the effect has been released") end
  local instance = Instance.new(self, handle)
  -- Among C's options a zero means the default, so bounds and a scale of 0 are set afterwards.
  if options.bounds then instance:setBounds(unpack(options.bounds)) end
  if given.scale == 0 then
    instance:setScale(0)
    instance:setPosition(x, y)
  end
  if options.params then
    local isSet, message = pcall(setAll, instance, options.params)
    if not isSet then
      instance:remove()
      check.fail("%s", message)
    end
  end
  return instance
end

---Loads it again now, and moves its instances over. If the new version fails, that is an error and the old version plays on.
function Effect:reload()
  self.runtime.files:makeCurrent()
  self.runtime:call(C.moonspark_reload, self.handle)
end

---@return moonspark.Param[] params in the script's order
function Effect:getParams() return reports.params(self) end

---@return moonspark.EffectStats? stats nil once it has been released
function Effect:getStats() return reports.stats(self) end

---Likely mistakes in the script, and why rules run in the VM. Playing can add more.
---@return moonspark.Warning[]
function Effect:getWarnings() return reports.warnings(self) end

---Frees it, and removes its instances.
function Effect:release()
  self.runtime:call(C.moonspark_unload, self.handle)
  self.runtime.effects[library.keyOf(self.handle)] = nil
  self.runtime.hasRemovedMany = true
end

return Effect
