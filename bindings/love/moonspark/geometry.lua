-- Puts a frame's sprites and strips into meshes. A sprite becomes four vertices like a strip's, so one shader draws both.

local ffi = require "ffi"
local C = require((...):match("(.*)%.") .. ".library").C

local VERTEX = {
  { "VertexPosition", "float", 2 }, { "VertexTexCoord", "float", 2 }, { "Tint", "byte", 4 }, { "Intensity", "float", 1 },
}
local INPUT = { { "Input0", "float", 4 }, { "Input1", "float", 4 }, { "Input2", "float", 4 }, { "Input3", "float", 4 } }
local VERTEX_BYTES, INPUT_BYTES = ffi.sizeof("moonspark_vertex"), ffi.sizeof("moonspark_shader_input")
local WHOLE_IMAGE = ffi.new("moonspark_region", 0, 0, 1, 1)
local LEAST_VERTICES = 1024

-- These have the library's layouts, with the colour as one word.
local Sprites = ffi.typeof("const struct { float x, y, width, height, rotation; int32_t color; float intensity; int32_t region; } *")
local Vertices = ffi.typeof("struct { float x, y, u, v; int32_t color; float intensity; } *")
local Inputs = ffi.typeof("moonspark_shader_input *")

---@class moonspark.Buffer
---@field capacity integer in vertices
---@field mesh love.Mesh
---@field data love.ByteData

---A buffer with room for so many vertices: the old one, unless it is too small or far too large.
---@param old moonspark.Buffer?
---@param format table
---@param count integer
---@return moonspark.Buffer
local function withRoom(old, format, count)
  count = math.max(count, LEAST_VERTICES)
  if old and count <= old.capacity and count * 8 > old.capacity then return old end
  if old then
    old.mesh:release()
    old.data:release()
  end
  local capacity = 4 * math.ceil(count * 1.5 / 4)
  local data = love.data.newByteData(capacity * (format == VERTEX and VERTEX_BYTES or INPUT_BYTES))
  return { capacity = capacity, mesh = love.graphics.newMesh(format, capacity, "triangles", "dynamic"), data = data }
end

---@param buffer moonspark.Buffer
local function indexAsQuads(buffer)
  local data = love.data.newByteData(buffer.capacity / 4 * 6 * 4)
  local indices = ffi.cast("uint32_t *", data:getFFIPointer())
  for quad = 0, buffer.capacity / 4 - 1 do
    local at, first = indices + 6 * quad, 4 * quad
    at[0], at[1], at[2], at[3], at[4], at[5] = first, first + 1, first + 2, first + 2, first + 1, first + 3
  end
  buffer.mesh:setVertexMap(data, "uint32")
  data:release()
end

---@param vertex ffi.cdata*
---@param sprite ffi.cdata*
---@param x number from the sprite's centre
---@param y number
---@param u number
---@param v number
local function setCorner(vertex, sprite, x, y, u, v)
  vertex.x, vertex.y, vertex.u, vertex.v = sprite.x + x, sprite.y + y, u, v
  vertex.color, vertex.intensity = sprite.color, sprite.intensity
end

---@param batch ffi.cdata*
---@param sprites ffi.cdata*
---@param vertices ffi.cdata*
local function writeCorners(batch, sprites, vertices)
  local regions, isShaded = batch.image.regions, batch.shading ~= nil
  for index = batch.first, batch.first + batch.count - 1 do
    local sprite = sprites[index]
    local region = isShaded and WHOLE_IMAGE or regions[sprite.region]
    local cos, sin = 0.5 * math.cos(sprite.rotation), 0.5 * math.sin(sprite.rotation)
    local acrossX, acrossY = cos * sprite.width, sin * sprite.width
    local downX, downY = -sin * sprite.height, cos * sprite.height
    setCorner(vertices[4 * index], sprite, -acrossX - downX, -acrossY - downY, region.left, region.top)
    setCorner(vertices[4 * index + 1], sprite, acrossX - downX, acrossY - downY, region.right, region.top)
    setCorner(vertices[4 * index + 2], sprite, downX - acrossX, downY - acrossY, region.left, region.bottom)
    setCorner(vertices[4 * index + 3], sprite, acrossX + downX, acrossY + downY, region.right, region.bottom)
  end
end

---@class moonspark.Geometry
---@field private corners moonspark.Buffer?
---@field private cornerInputs moonspark.Buffer?
---@field private strips moonspark.Buffer?
---@field private stripInputs moonspark.Buffer?
local Geometry = {}
Geometry.__index = Geometry

---@return moonspark.Geometry
function Geometry.new() return setmetatable({}, Geometry) end

---@private
---@param frame ffi.cdata*
function Geometry:uploadSprites(frame)
  local count, old = 4 * tonumber(frame.sprite_count), self.corners
  self.corners = withRoom(old, VERTEX, count)
  if self.corners ~= old then indexAsQuads(self.corners) end
  local sprites, vertices = ffi.cast(Sprites, frame.sprites), ffi.cast(Vertices, self.corners.data:getFFIPointer())
  for index = 0, tonumber(frame.batch_count) - 1 do
    local batch = frame.batches[index]
    if batch.geometry == C.MOONSPARK_GEOMETRY_SPRITES then writeCorners(batch, sprites, vertices) end
  end
  self.corners.mesh:setVertices(self.corners.data, 1, count)

  local shaded = 4 * tonumber(frame.sprite_input_count)
  if shaded == 0 then return end
  self.cornerInputs = withRoom(self.cornerInputs, INPUT, count)
  local inputs = ffi.cast(Inputs, self.cornerInputs.data:getFFIPointer())
  for corner = 0, shaded - 1 do
    ffi.copy(inputs + corner, frame.sprite_inputs + bit.rshift(corner, 2), INPUT_BYTES)
  end
  self.cornerInputs.mesh:setVertices(self.cornerInputs.data, 1, shaded)
end

---@private
---@param frame ffi.cdata*
function Geometry:uploadStrips(frame)
  local count, shaded = tonumber(frame.vertex_count), tonumber(frame.vertex_input_count)
  self.strips = withRoom(self.strips, VERTEX, count)
  ffi.copy(self.strips.data:getFFIPointer(), frame.vertices, count * VERTEX_BYTES)
  self.strips.mesh:setVertices(self.strips.data, 1, count)
  local indices = love.data.newByteData(4 * tonumber(frame.index_count))
  ffi.copy(indices:getFFIPointer(), frame.indices, indices:getSize())
  self.strips.mesh:setVertexMap(indices, "uint32")
  indices:release()

  if shaded == 0 then return end
  self.stripInputs = withRoom(self.stripInputs, INPUT, count)
  ffi.copy(self.stripInputs.data:getFFIPointer(), frame.vertex_inputs, shaded * INPUT_BYTES)
  self.stripInputs.mesh:setVertices(self.stripInputs.data, 1, shaded)
end

---@param frame ffi.cdata*
function Geometry:upload(frame)
  if frame.sprite_count > 0 then self:uploadSprites(frame) end
  if frame.index_count > 0 then self:uploadStrips(frame) end
end

---A mesh that is set to draw one batch of the frame.
---@param batch ffi.cdata*
---@return love.Mesh
function Geometry:meshFor(batch)
  local isSprites = batch.geometry == C.MOONSPARK_GEOMETRY_SPRITES
  local mesh, indicesEach = (isSprites and self.corners or self.strips).mesh, isSprites and 6 or 1
  mesh:setDrawRange(batch.first * indicesEach + 1, batch.count * indicesEach)
  if batch.shading ~= nil then
    local inputs = isSprites and self.cornerInputs or self.stripInputs
    for _, attribute in ipairs(INPUT) do mesh:attachAttribute(attribute[1], inputs.mesh) end
  end
  return mesh
end

return Geometry
