-- Gives the library the pixels of an ImageData.

local ffi = require "ffi"
local check = require((...):match("(.*)%.") .. ".check")

local pixels = {}

-- Asking for a pointer makes an object, and a game may set a mask in every frame.
---@type table<love.ImageData, ffi.cdata*>
local pointers = setmetatable({}, { __mode = "k" })
-- The last copy that was made in another format, which must last while the library reads it.
local converted

---@param image love.ImageData
---@param what string
---@return integer width, integer height, ffi.cdata* rgba valid until the next call
function pixels.of(image, what)
  if not (type(image) == "userdata" and image.typeOf and image:typeOf("ImageData")) then
    check.refuse(image, what, "an ImageData")
  end
  local width, height = image:getWidth(), image:getHeight()
  if image:getFormat() ~= "rgba8" then
    converted = love.image.newImageData(width, height)
    converted:mapPixel(function(x, y) return image:getPixel(x, y) end)
    image = converted
  end
  pointers[image] = pointers[image] or ffi.cast("const uint8_t *", image:getFFIPointer())
  return width, height, pointers[image]
end

return pixels
