-- The demo's pixel art, drawn from rows of letters.

local PALETTE = {
  k = { 0.10, 0.08, 0.16 }, w = { 0.95, 0.95, 1.00 }, b = { 0.30, 0.55, 0.95 }, n = { 0.18, 0.32, 0.68 }, r = { 0.92, 0.28, 0.32 },
  s = { 0.26, 0.28, 0.39 }, t = { 0.20, 0.21, 0.31 }, g = { 0.30, 0.58, 0.38 }, o = { 0.66, 0.44, 0.22 }, d = { 0.40, 0.25, 0.13 },
}

---@class demo.Sprite
---@field pixels love.ImageData for masks and textures of effects
---@field image love.Image

---@param zoom integer pixels for each letter
---@param rows string[] letters of the palette; any other character is clear
---@return demo.Sprite
local function sprite(zoom, rows)
  local pixels = love.image.newImageData(zoom * #rows[1], zoom * #rows)
  pixels:mapPixel(function(x, y)
    local column = math.floor(x / zoom) + 1
    local color = PALETTE[rows[math.floor(y / zoom) + 1]:sub(column, column)]
    if not color then return 0, 0, 0, 0 end
    return color[1], color[2], color[3], 1
  end)
  local image = love.graphics.newImage(pixels)
  image:setFilter("nearest")
  return { pixels = pixels, image = image }
end

return {
  hero = sprite(3, { "..bbbb..", ".bbbbbb.", ".bbwkwk.", ".bbwwww.", "rrrrrrr.", "r.nbbn..", ".nbbbbn.", ".wbbbbw.", "..n..n..", "..ww.ww." }),
  stone = sprite(4, { "sssssstt", "sssssstt", "sssssstt", "tttttttt", "ssttssss", "ssttssss", "ssttssss", "tttttttt" }),
  moss = sprite(4, { "gggggggg", "gsggssgt", "sssgsstt", "tttttttt", "ssttssss", "ssttssss", "ssttssss", "tttttttt" }),
  crate = sprite(4, { "dddddddd", "ddoooodd", "dodoodod", "dooddood", "dooddood", "dodoodod", "ddoooodd", "dddddddd" }),
  torch = sprite(4, { "ttttt", ".ttt.", "..d..", "..d..", "..d..", "..d..", "..d..", ".ddd." }),
}
