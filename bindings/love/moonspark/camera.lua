-- Works out LÖVE's present camera: its transform, followed by its projection for the canvas or the window.

local camera = {}

-- transformPoint rounds to 32 bits. Probing this far out keeps the translation from costing the other terms any digits.
local FAR = 2 ^ 40

---@return number width, number height in LÖVE's units, which high DPI makes larger than pixels
---@return boolean isCanvas
local function target()
  local canvas, mipmap = love.graphics.getCanvas(), 1
  -- With a depth canvas, a mipmap or a layer, getCanvas gives the table that setCanvas takes.
  if type(canvas) == "table" then
    canvas, mipmap = canvas[1] and canvas[1][1], canvas[1] and canvas[1].mipmap or 1
  end
  if not canvas then return love.graphics.getWidth(), love.graphics.getHeight(), false end
  return canvas:getWidth(mipmap), canvas:getHeight(mipmap), true
end

---Writes the terms of a matrix from the world to clip space that depend on the camera.
---@param matrix ffi.cdata* 16 floats, by columns
function camera.writeMatrix(matrix)
  local width, height, isCanvas = target()
  -- LÖVE puts the top of the window at y = 1 in clip space, and the top of a canvas at y = -1.
  local down = isCanvas and 1 or -1
  local scaleX, scaleY = 2 / width, 2 * down / height
  local x, y = love.graphics.transformPoint(0, 0)
  local rightX, rightY = love.graphics.transformPoint(FAR, 0)
  local belowX, belowY = love.graphics.transformPoint(0, FAR)
  matrix[0], matrix[1] = (rightX - x) / FAR * scaleX, (rightY - y) / FAR * scaleY
  matrix[4], matrix[5] = (belowX - x) / FAR * scaleX, (belowY - y) / FAR * scaleY
  matrix[12], matrix[13], matrix[15] = x * scaleX - 1, y * scaleY - down, 1
end

---The upright rectangle of the world round all that a matrix shows. A matrix that flattens the world has none.
---@param matrix ffi.cdata*
---@return number? left, number? top, number? right, number? bottom
function camera.area(matrix)
  local a, b, c, d, x, y = matrix[0], matrix[1], matrix[4], matrix[5], matrix[12], matrix[13]
  local determinant = a * d - b * c
  local centerX, centerY = (c * y - d * x) / determinant, (b * x - a * y) / determinant
  local halfWidth = (math.abs(d) + math.abs(c)) / math.abs(determinant)
  local halfHeight = (math.abs(b) + math.abs(a)) / math.abs(determinant)
  local isUsable = math.abs(centerX) + math.abs(centerY) + halfWidth + halfHeight < FAR
  if not isUsable then return nil end
  return centerX - halfWidth, centerY - halfHeight, centerX + halfWidth, centerY + halfHeight
end

return camera
