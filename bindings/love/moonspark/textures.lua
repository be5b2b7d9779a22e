-- Makes LÖVE's images of the library's pixels and numbers.

local ffi = require "ffi"

local WIDEST_ROW = 1024

local textures = {}

---@param image ffi.cdata* a moonspark_image
---@param hasMipmaps boolean
---@return love.Image
function textures.newPremultiplied(image, hasMipmaps)
  local data = love.image.newImageData(image.width, image.height)
  local from, to = image.pixels, ffi.cast("uint8_t *", data:getFFIPointer())
  for at = 0, data:getSize() - 4, 4 do
    local alpha = from[at + 3] / 255
    to[at], to[at + 1], to[at + 2] = from[at] * alpha + 0.5, from[at + 1] * alpha + 0.5, from[at + 2] * alpha + 0.5
    to[at + 3] = from[at + 3]
  end
  local texture = love.graphics.newImage(data, { linear = true, mipmaps = hasMipmaps })
  data:release()
  return texture
end

---One whose texels are vectors of four floats, in rows.
---@param vectors ffi.cdata*
---@param count integer
---@param old love.Image? used again if it has the right size
---@return love.Image
function textures.ofVectors(vectors, count, old)
  local width, height = math.min(count, WIDEST_ROW), math.ceil(count / WIDEST_ROW)
  local data = love.image.newImageData(width, height, "rgba32f")
  ffi.copy(data:getFFIPointer(), vectors, 16 * count)
  local texture = old
  if old and old:getWidth() == width and old:getHeight() == height then
    old:replacePixels(data)
  else
    texture = love.graphics.newImage(data, { linear = true })
    texture:setFilter("nearest")
  end
  data:release()
  return texture
end

return textures
