-- The level: its tiles and its lift, which the hero and the particles both collide with.

local art = require "demo.art"

-- # is stone, C a crate, T a torch, * a gem, ~ lava, @ the start and ! the goal.
local MAP = {
  "#..........................................................................#",
  "#..........................................................................#",
  "#..........................................................................#",
  "#..........................................................................#",
  "#..........................................................................#",
  "#.....................*...................................*................#",
  "#....................###......########..................####...............#",
  "#...............*.............########.....................................#",
  "#..............###............########.....................................#",
  "#.............................########.......*.......T.....................#",
  "#.........*..T....................C.................###....................#",
  "#........#####....................C............................T.....!...T.#",
  "#..@..T.................T.......T.C.*..T.................*...###############",
  "#########....*..CC....###################..........#########################",
  "#########################################~~~~~~~~~~#########################",
  "############################################################################",
  "############################################################################",
}
local TILE = 32
local LIFT = { x = 41 * TILE, y = 12.5 * TILE, width = 3 * TILE, height = 12, travel = 7 * TILE, seconds = 6 }

---@class demo.Level
---@field liftOffset number how far the lift is from its start
---@field liftStep number how far it went in the last update
---@field broken table<integer, boolean> the crates that have gone, by `keyOf`
---@field private tiles moonspark.Collider
---@field private lift moonspark.Collider
local Level = { TILE = TILE, WIDTH = #MAP[1] * TILE, HEIGHT = #MAP * TILE }
Level.__index = Level

---@param column integer
---@param row integer
---@return integer
local function keyOf(column, row) return row * #MAP[1] + column end

---@param effects moonspark.Runtime
---@return demo.Level
function Level.new(effects)
  local rows = {}
  for row, letters in ipairs(MAP) do rows[row] = letters:gsub("[^#C]", ".") end
  return setmetatable({
    liftOffset = 0,
    liftStep = 0,
    broken = {},
    tiles = effects:newCollider("tiles", { 0, 0, TILE, rows = rows }),
    lift = effects:newCollider("rectangle", { LIFT.x, LIFT.y, LIFT.width, LIFT.height }),
  }, Level)
end

---@param letter string
---@return { x: number, y: number }[] centres of the tiles that have the letter
function Level.find(letter)
  local places = {}
  for row, letters in ipairs(MAP) do
    for column, found in letters:gmatch("()(.)") do
      if found == letter then places[#places + 1] = { x = (column - 0.5) * TILE, y = (row - 0.5) * TILE } end
    end
  end
  return places
end

---@param x number
---@param y number
---@return string letter, integer column, integer row
function Level:tileAt(x, y)
  local column, row = math.floor(x / TILE) + 1, math.floor(y / TILE) + 1
  local isEmpty = not MAP[row] or self.broken[keyOf(column, row)]
  return isEmpty and "." or MAP[row]:sub(column, column), column, row
end

---@param x number
---@param y number
---@return boolean
function Level:isOnLift(x, y)
  local left = LIFT.x + self.liftOffset
  return x >= left and x <= left + LIFT.width and y >= LIFT.y and y <= LIFT.y + LIFT.height
end

---@param x number
---@param y number
---@return boolean
function Level:isSolid(x, y)
  local letter = self:tileAt(x, y)
  return letter == "#" or letter == "C" or x < 0 or x > Level.WIDTH
end

---Breaks the crate at a place, if there is a crate.
---@param x number
---@param y number
---@return number? x, number? y of its centre
function Level:breakCrate(x, y)
  local letter, column, row = self:tileAt(x, y)
  if letter ~= "C" then return nil end
  self.broken[keyOf(column, row)] = true
  self.tiles:setTile(column, row, false)
  return (column - 0.5) * TILE, (row - 0.5) * TILE
end

---@param time number
function Level:update(time)
  local offset = LIFT.travel * (1 - math.cos(2 * math.pi * time / LIFT.seconds)) / 2
  self.liftOffset, self.liftStep = offset, offset - self.liftOffset
  self.lift:moveTo(offset, 0)
end

---@param left number
---@param right number
function Level:draw(left, right)
  for y = 0, Level.HEIGHT - TILE, TILE do
    for x = math.floor(left / TILE) * TILE, right, TILE do
      local letter = self:tileAt(x, y)
      if letter == "#" then love.graphics.draw((self:tileAt(x, y - TILE):find("[#~]") and art.stone or art.moss).image, x, y) end
      if letter == "C" then love.graphics.draw(art.crate.image, x, y) end
      if letter == "T" then love.graphics.draw(art.torch.image, x + (TILE - art.torch.image:getWidth()) / 2, y) end
    end
  end
  love.graphics.setColor(0.6, 0.62, 0.72)
  love.graphics.rectangle("fill", LIFT.x + self.liftOffset, LIFT.y, LIFT.width, LIFT.height, 3)
  love.graphics.setColor(1, 1, 1)
end

return Level
