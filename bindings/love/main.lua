-- The demo, a small platformer: `make love` in the repository. Edit any script in `effects` while it plays.

local Game = require "demo.game"

local HELP = "Arrows run, Space jumps, X dashes through crates.   R rewinds, P pauses, L is low resolution, F is full screen."
local LOW_RESOLUTION_HEIGHT = 180

local game = Game.new()
---@type love.Canvas?
local lowResolution

local function newLowResolutionCanvas()
  local width, height = love.graphics.getDimensions()
  local canvas = love.graphics.newCanvas(math.ceil(LOW_RESOLUTION_HEIGHT * width / height), LOW_RESOLUTION_HEIGHT, { dpiscale = 1 })
  canvas:setFilter("nearest")
  return canvas
end

local keys = {
  space = function() game.hero:jump() end,
  up = function() game.hero:jump() end,
  x = function() game.hero:dash() end,
  r = function() game:rewind() end,
  p = function() game:setPaused(not game.isPaused) end,
  l = function() lowResolution = not lowResolution and newLowResolutionCanvas() or nil end,
  f = function() love.window.setFullscreen(not love.window.getFullscreen()) end,
  escape = love.event.quit,
}

---@param key love.KeyConstant
function love.keypressed(key)
  if keys[key] then keys[key]() end
end

function love.resize() lowResolution = lowResolution and newLowResolutionCanvas() end

---@param dt number
function love.update(dt)
  local steering = (love.keyboard.isDown("right") and 1 or 0) - (love.keyboard.isDown("left") and 1 or 0)
  game:update(math.min(dt, 1 / 30), steering)
end

function love.draw()
  if lowResolution then
    love.graphics.setCanvas(lowResolution)
    game:draw(lowResolution:getDimensions())
    love.graphics.setCanvas()
    love.graphics.draw(lowResolution, 0, 0, 0, love.graphics.getHeight() / LOW_RESOLUTION_HEIGHT)
  else
    game:draw(love.graphics.getDimensions())
  end
  local effects = game.effects
  love.graphics.print(HELP, 12, 10)
  love.graphics.print(("%d gems   %d particles   %d draws"):format(game.score, effects:getCount(), effects:getDrawCalls()), 12, 28)
end
