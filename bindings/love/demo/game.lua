-- The game: its runtime of effects, what plays in the level, the camera, and the order in which all is drawn.

local moonspark = require "moonspark"
local art, Hero, Level = require "demo.art", require "demo.hero", require "demo.level"

local VIEW_HEIGHT = 400
local REACH = 22 -- of the hero, for gems, torches and the goal
local TORCH_MARGIN = 200
local SHAKE_SECONDS = 0.25
-- Instances are in group 0 unless they are played in another.
local WORLD_GROUP, MENU_GROUP = 0, 1
-- The wind in px/s, as four cells from left to right with an x and a y each. It rises over the lava.
local WIND = { -40, 0, -140, 0, -200, -260, 60, 0 }

---@class demo.Game
---@field effects moonspark.Runtime
---@field level demo.Level
---@field hero demo.Hero
---@field ashes moonspark.Effect
---@field checkpoint { x: number, y: number } the last torch that the hero passed
---@field score integer
---@field isPaused boolean
---@field hasWon boolean
local Game = {}
Game.__index = Game

---@return demo.Game
function Game.new()
  local effects = moonspark.newRuntime { limits = { particles = 20000 } }
  local start = Level.find("@")[1]
  local self = setmetatable({
    effects = effects, level = Level.new(effects), torches = Level.find("T"), gems = Level.find("*"), goal = Level.find("!")[1],
    ashes = effects:newEffect("effects/ashes.lua"), debris = effects:newEffect("effects/debris.lua"),
    gem = effects:newEffect("effects/gem.lua"), crate = effects:newTexture(art.crate.pixels),
    checkpoint = start, cameraX = start.x, time = 0, shake = 0, score = 0, isPaused = false, hasWon = false,
  }, Game)
  effects:shareField("wind", #WIND / 2, 1, { 0, 0, Level.WIDTH, Level.HEIGHT }, WIND)
  self.hero = Hero.new(self, start)
  self:playScenery()
  -- The fireworks aren't needed until the end, so the game starts without waiting for them.
  effects:loadEffect("effects/fireworks.lua", function(effect, message) self.fireworks = assert(effect, message) end)

  function effects.onSignal(_, name)
    if name == "shake" then self.shake = SHAKE_SECONDS end
  end
  -- A snapshot can't be restored once a script in it has been reloaded.
  function effects.onReload() self.saved = nil end
  return self
end

---@private
function Game:playScenery()
  local effects, lava = self.effects, Level.find("~")
  local torch = effects:newEffect("effects/torch.lua")
  for _, place in ipairs(self.torches) do torch:play(place.x, place.y - Level.TILE / 2):setPausedOutOfView(TORCH_MARGIN) end
  for _, gem in ipairs(self.gems) do gem.instance = self.gem:play(gem.x, gem.y) end
  effects:newEffect("effects/lava.lua"):play((lava[1].x + lava[#lava].x) / 2, lava[1].y, { params = { width = #lava * Level.TILE } })
  -- It has no bounds of its own, so it falls wherever the camera is.
  effects:newEffect("effects/rain.lua"):play(0, 0)
end

---@param x number
---@param y number
function Game:breakCrate(x, y)
  local centerX, centerY = self.level:breakCrate(x, y)
  if not (centerX and centerY) then return end
  local debris = self.debris:play(centerX, centerY)
  debris:setTexture("pieces", self.crate)
  debris:setFlipped(self.hero.body.facing < 0)
end

---@param isPaused boolean
function Game:setPaused(isPaused)
  self.isPaused = isPaused
  self.effects:setGroupTimeScale(WORLD_GROUP, isPaused and 0 or 1)
  self.effects:removeGroup(MENU_GROUP)
  self.pauseGem = isPaused and self.gem:play(0, 0, { group = MENU_GROUP, scale = 2, params = { tint = "#ff80c0" } }) or nil
  if self.pauseGem then self.pauseGem:setDrawnAlone(true) end
end

---@generic T: table
---@param original T
---@return T
local function copyOf(original)
  local copy = {}
  for key, value in pairs(original) do copy[key] = value end
  return copy
end

---Notes the whole game as it is, for `rewind`.
---@private
function Game:save()
  if self.saved then self.saved.effects:release() end
  local taken = {}
  for index, gem in ipairs(self.gems) do taken[index] = gem.isTaken end
  self.saved = {
    effects = self.effects:newSnapshot(), body = copyOf(self.hero.body), broken = copyOf(self.level.broken), taken = taken,
    time = self.time, score = self.score, hasWon = self.hasWon,
  }
end

---Goes back to the moment when the hero reached the last torch.
function Game:rewind()
  local saved = self.saved
  if not saved or self.isPaused then return end
  self.effects:restore(saved.effects)
  self.hero.body, self.level.broken = copyOf(saved.body), copyOf(saved.broken)
  self.time, self.score, self.hasWon = saved.time, saved.score, saved.hasWon
  for index, gem in ipairs(self.gems) do gem.isTaken = saved.taken[index] end
  self.level:update(self.time)
end

---@private
---@param place { x: number, y: number }
---@return boolean
function Game:isReached(place)
  return math.abs(place.x - self.hero.body.x) < REACH and math.abs(place.y - self.hero.body.y) < REACH
end

---@private
function Game:touchThings()
  for _, gem in ipairs(self.gems) do
    if not gem.isTaken and self:isReached(gem) then
      gem.isTaken, self.score = true, self.score + 1
      gem.instance:send("take")
    end
  end
  for _, torch in ipairs(self.torches) do
    if torch ~= self.checkpoint and self:isReached(torch) then
      self.checkpoint = torch
      self:save()
    end
  end
  if not self.hasWon and self.fireworks and self:isReached(self.goal) then
    self.hasWon = true
    self.fireworks:play(self.goal.x, self.goal.y)
  end
end

---@param dt number
---@param steering number from -1 for left to 1 for right
function Game:update(dt, steering)
  if not self.isPaused then
    self.time, self.shake = self.time + dt, math.max(0, self.shake - dt)
    self.level:update(self.time)
    self.hero:update(dt, steering)
    self:touchThings()
    self.effects:share("hero", self.hero.body)
    self.cameraX = self.hero.body.x + (self.cameraX - self.hero.body.x) * math.exp(-6 * dt)
  end
  self.effects:update(dt)
end

---@param left number
---@param right number
local function drawHills(left, right)
  for depth = 1, 2 do
    love.graphics.setColor(0.06 + 0.025 * depth, 0.08 + 0.025 * depth, 0.16 + 0.03 * depth)
    local scrolled = left * (1 - 0.2 * depth)
    for x = scrolled - 200, right + 200, 230 do
      local height = 330 - 70 * depth + 50 * math.sin(depth * (x - scrolled))
      love.graphics.polygon("fill", x - 260, Level.HEIGHT, x + 90 * depth, Level.HEIGHT - height, x + 400, Level.HEIGHT)
    end
  end
  love.graphics.setColor(1, 1, 1)
end

---@param width number of the window or the canvas
---@param height number
function Game:draw(width, height)
  local zoom = height / VIEW_HEIGHT
  local halfWidth = width / zoom / 2
  local x = math.max(halfWidth, math.min(self.cameraX, Level.WIDTH - halfWidth))
  love.graphics.clear(0.05, 0.06, 0.13)
  love.graphics.push()
  love.graphics.translate(width / 2, height / 2)
  love.graphics.scale(zoom)
  love.graphics.rotate(0.05 * self.shake * math.sin(70 * self.shake))
  love.graphics.translate(-x, Level.TILE + VIEW_HEIGHT / 2 - Level.HEIGHT)
  drawHills(x - halfWidth, x + halfWidth)
  self.level:draw(x - halfWidth - Level.TILE, x + halfWidth + Level.TILE)
  self.effects:draw(nil, -1)
  self.hero:draw()
  self.effects:draw(0)
  love.graphics.pop()
  if self.pauseGem then
    love.graphics.push()
    love.graphics.translate(width / 2, height / 3)
    love.graphics.scale(zoom)
    self.pauseGem:draw()
    love.graphics.printf("Paused", -100, 36, 200, "center")
    love.graphics.pop()
  end
end

return Game
