-- A loaded script.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, Instance = require(here .. ".library"), require(here .. ".instance")

---@class moonspark.PlayOptions
---@field rotation number?
---@field scale number?
---@field layer integer? added to each emitter's
---@field seed integer?
---@field bounds number[]? left, top, right and bottom; by default the window
---@field params table<string, any>?

---@class moonspark.Effect
---@field runtime moonspark.Runtime
---@field handle ffi.cdata*
local Effect = {}
Effect.__index = Effect

---@param runtime moonspark.Runtime
---@param path string
---@param root string?
---@return moonspark.Effect
function Effect.new(runtime, path, root)
  root = root and root:gsub("/$", "") or path:match("(.*)/") or ""
  if root ~= "" and path:sub(1, #root + 1) ~= root .. "/" then error(("%s is not in %s"):format(path, root), 0) end
  local inside = root == "" and path or path:sub(#root + 2)
  local handle = library.get("moonspark_effect", "load_memory", runtime.handle, root, inside)
  local self = setmetatable({ runtime = runtime, handle = assert(handle, "the runtime has been released") }, Effect)
  runtime.effects[tostring(handle.id)] = self
  return self
end

---@param x number
---@param y number
---@param options moonspark.PlayOptions?
---@return moonspark.Instance
function Effect:play(x, y, options)
  options = options or {}
  local given = ffi.new("moonspark_play_options", {
    size = ffi.sizeof("moonspark_play_options"),
    rotation = options.rotation,
    scale = options.scale,
    layer_offset = options.layer,
    has_seed = options.seed ~= nil,
    seed = options.seed,
    bounds = options.bounds or { 0, 0, love.graphics.getDimensions() },
  })
  local handle = library.get("moonspark_instance", "play", self.runtime.handle, self.handle, x, y, given)
  local instance = Instance.new(self, assert(handle, "the effect has been released"))
  for param, value in pairs(options.params or {}) do instance:set(param, value) end
  return instance
end

---Frees it, and removes its instances.
function Effect:release()
  self.runtime:change("unload", self.handle)
  self.runtime.effects[tostring(self.handle.id)] = nil
  for _, instance in pairs(self.runtime.instances) do
    if instance.effect == self then instance:remove() end
  end
end

return Effect
