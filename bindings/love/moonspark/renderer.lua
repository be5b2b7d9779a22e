-- Draws a frame's batches.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local C = require(here .. ".library").C
local blending, shaders, textures = require(here .. ".blending"), require(here .. ".shaders"), require(here .. ".textures")
local Geometry = require(here .. ".geometry")

-- An image or a shader is kept for at least this many frames after it was last drawn.
local FRAMES_KEPT = 3600

---@class moonspark.Renderer
---@field private geometry moonspark.Geometry
---@field private frame ffi.cdata*
---@field private frames integer
---@field private cache table<string, love.Object> what has been drawn lately
---@field private olderCache table<string, love.Object>
---@field private uniforms love.Image?
---@field private scene love.Canvas?
local Renderer = {}
Renderer.__index = Renderer

---@return moonspark.Renderer
function Renderer.new()
  return setmetatable({ geometry = Geometry.new(), frames = 0, cache = {}, olderCache = {} }, Renderer)
end

---@param frame ffi.cdata* a moonspark_frame, which must last until the next
function Renderer:prepare(frame)
  self.frame, self.frames = frame, self.frames + 1
  if self.frames % FRAMES_KEPT == 0 then self.cache, self.olderCache = {}, self.cache end
  self.geometry:upload(frame)
  if frame.uniform_count > 0 then
    self.uniforms = textures.ofVectors(frame.uniforms, tonumber(frame.uniform_count), self.uniforms)
  end
end

---@private
---@generic T
---@param key string
---@param make fun(...): T
---@param ... any
---@return T
function Renderer:cached(key, make, ...)
  self.cache[key] = self.cache[key] or self.olderCache[key] or make(...)
  return self.cache[key]
end

---@param use string
---@param image ffi.cdata*
---@return string
local function keyOf(use, image) return use .. tostring(image.id) .. tostring(image.version) end

---@private
---@param image ffi.cdata*
---@param batch ffi.cdata*
---@param wrap love.WrapMode
---@return love.Image
function Renderer:texture(image, batch, wrap)
  local filter = batch.filter == C.MOONSPARK_FILTER_NEAREST and "nearest" or "linear"
  -- LÖVE makes all the mipmaps or none, and the small ones would mix the frames of a sheet.
  local hasMipmaps = filter == "linear" and wrap == "clamp" and image.region_count == 1
  return self:cached(keyOf(filter .. wrap, image), function()
    local texture = textures.newPremultiplied(image, hasMipmaps)
    texture:setFilter(filter, filter)
    if hasMipmaps then texture:setMipmapFilter("nearest") end
    texture:setWrap(wrap, wrap)
    return texture
  end)
end

---A shader has only the uniforms that its rule uses.
---@param shader love.Shader
---@param name string
---@param value any
local function offer(shader, name, value)
  if value ~= nil and shader:hasUniform(name) then shader:send(name, value) end
end

---@private
---@param batch ffi.cdata*
---@return love.Shader
function Renderer:shader(batch)
  local shading, image = batch.shading, batch.image
  if shading == nil then return self:cached("plain", shaders.newPlain) end
  local shader = self:cached(tostring(shading.id), function() return shaders.newShaded(ffi.string(shading.glsl)) end)
  offer(shader, "is_strip", batch.geometry == C.MOONSPARK_GEOMETRY_STRIPS)
  offer(shader, "regions", self:cached(keyOf("regions", image), textures.ofVectors, image.regions, image.region_count))
  offer(shader, "uniforms", self.uniforms)
  offer(shader, "scene", self.scene)
  for index = 0, tonumber(shading.map_count) - 1 do
    offer(shader, "map" .. index, self:texture(shading.maps[index], batch, "repeat"))
  end
  return shader
end

---@private
function Renderer:copyScene()
  local canvas, old = love.graphics.getCanvas(), self.scene
  -- With a stencil or several canvases, that is a table.
  while type(canvas) == "table" do canvas = canvas[1] end
  local width, height = canvas:getPixelDimensions()
  if not (old and old:getWidth() == width and old:getHeight() == height and old:getFormat() == canvas:getFormat()) then
    self.scene = love.graphics.newCanvas(width, height, { format = canvas:getFormat(), dpiscale = 1 })
    self.scene:setFilter("linear")
  end
  love.graphics.push("all")
  love.graphics.reset()
  love.graphics.setCanvas(self.scene)
  love.graphics.setBlendMode("replace", "premultiplied")
  love.graphics.draw(canvas, 0, 0, 0, canvas:getDPIScale())
  love.graphics.pop()
end

---@private
---@param batch ffi.cdata*
function Renderer:drawBatch(batch)
  local shader, mesh = self:shader(batch), self.geometry:meshFor(batch)
  shader:send("multiplies", batch.blend == C.MOONSPARK_BLEND_MULTIPLY and 1 or 0)
  love.graphics.setShader(shader)
  mesh:setTexture(self:texture(batch.image, batch, "clamp"))
  blending.set(tonumber(batch.blend))
  love.graphics.draw(mesh)
  love.graphics.setBlendMode("alpha")
end

---@param instance ffi.cdata*|integer the id of one that is drawn alone, or 0 for all the others
---@param lowest number
---@param highest number
function Renderer:draw(instance, lowest, highest)
  local batches = {}
  ---@type table<integer, boolean>
  local readsScene = {}
  for index = 0, tonumber(self.frame.batch_count) - 1 do
    local batch = self.frame.batches[index]
    if batch.instance.id == instance and batch.layer >= lowest and batch.layer <= highest and batch.count > 0 then
      batches[#batches + 1] = batch
      if batch.shading ~= nil and batch.shading.reads_scene then readsScene[batch.layer] = true end
    end
  end
  love.graphics.push("all")
  love.graphics.setMeshCullMode("none")
  for _, batch in ipairs(batches) do
    if readsScene[batch.layer] then
      readsScene[batch.layer] = false
      self:copyScene()
    end
    self:drawBatch(batch)
  end
  love.graphics.pop()
end

return Renderer
