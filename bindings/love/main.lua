-- The demo: `make love` in the repository. Move the mouse, click, and edit effects/sparkler.lua while it plays.

local moonspark = require "moonspark"

local LEDGES = { { 120, 420, 240, 20 }, { 440, 330, 240, 20 }, { 0, 580, 800, 20 } }
local SHAKE_SECONDS = 0.25

local effects = moonspark.newRuntime()
local sparkler = effects:newEffect("effects/sparkler.lua"):play(400, 200)
-- An effect can bend the scene only if that is in a canvas.
local scene = love.graphics.newCanvas()
local shake = 0

for _, ledge in ipairs(LEDGES) do effects:newCollider("rectangle", ledge) end

---@param name string
function effects.onSignal(_, name)
  if name == "bang" then shake = SHAKE_SECONDS end
end

---@param x number
---@param y number
function love.mousemoved(x, y) sparkler:moveTo(x, y) end

function love.mousepressed() sparkler:send("bang") end

---@param dt number
function love.update(dt)
  shake = math.max(0, shake - dt)
  effects:update(dt)
end

function love.draw()
  scene:renderTo(function()
    love.graphics.clear(0.06, 0.07, 0.12)
    love.graphics.setColor(0.25, 0.28, 0.38)
    for _, ledge in ipairs(LEDGES) do love.graphics.rectangle("fill", unpack(ledge)) end
    love.graphics.setColor(1, 1, 1)
    effects:draw()
  end)
  love.graphics.draw(scene, 0, 24 * shake * math.sin(90 * shake))
  love.graphics.print(("Move the mouse, and click. %d particles."):format(effects:getCount()), 10, 10)
end
