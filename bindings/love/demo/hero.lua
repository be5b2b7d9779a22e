-- The hero, who runs, jumps and dashes, and the effects that follow the hero.

local art = require "demo.art"

local HALF_WIDTH, HALF_HEIGHT = 9, 15
local RUN_SPEED, DASH_SPEED, JUMP_SPEED, GRAVITY = 230, 620, 640, 1700
local DASH_SECONDS, DEAD_SECONDS = 0.22, 1.1
local HARD_LANDING_SPEED = 250

---The hero's plain data, which a rewind copies.
---@class demo.Body
---@field x number
---@field y number
---@field fallSpeed number
---@field facing 1|-1
---@field isOnGround boolean
---@field dashLeft number seconds
---@field deadLeft number seconds

---@class demo.Hero
---@field body demo.Body
---@field private game demo.Game
---@field private wake moonspark.Instance
local Hero = {}
Hero.__index = Hero

---@param game demo.Game
---@param start { x: number, y: number }
---@return demo.Hero
function Hero.new(game, start)
  local wake = game.effects:newEffect("effects/wake.lua"):play(start.x, start.y)
  wake:setTexture("afterimages", game.effects:newTexture(art.hero.pixels))
  -- At the limit on particles, the rain gives way to the hero.
  wake:setPriority(1)
  local body = { x = start.x, y = start.y, fallSpeed = 0, facing = 1, isOnGround = false, dashLeft = 0, deadLeft = 0 }
  return setmetatable({ game = game, wake = wake, body = body }, Hero)
end

function Hero:jump()
  if self.body.isOnGround then self.body.fallSpeed = -JUMP_SPEED end
end

function Hero:dash()
  if self.body.dashLeft <= 0 then self.body.dashLeft = DASH_SECONDS end
end

---@private
---@param x number
---@param y number
---@return boolean
function Hero:isBlockedAt(x, y)
  for side = -1, 1, 2 do
    for level = -1, 1, 2 do
      if self.game.level:isSolid(x + side * HALF_WIDTH, y + level * (HALF_HEIGHT - 0.01)) then return true end
    end
  end
  return false
end

---@private
---@param distance number
function Hero:run(distance)
  local body = self.body
  if body.dashLeft > 0 then
    for level = -1, 1 do self.game:breakCrate(body.x + distance + body.facing * HALF_WIDTH, body.y + level * (HALF_HEIGHT - 1)) end
  end
  if not self:isBlockedAt(body.x + distance, body.y) then body.x = body.x + distance end
end

---It moves a pixel at a time, and so stops against whatever it meets.
---@private
---@param distance number
function Hero:fall(distance)
  local body, level = self.body, self.game.level
  local steps = math.ceil(math.abs(distance))
  body.isOnGround = false
  for _ = 1, steps do
    local y = body.y + distance / steps
    local isOnLift = distance > 0 and level:isOnLift(body.x, y + HALF_HEIGHT)
    if isOnLift or self:isBlockedAt(body.x, y) then
      if isOnLift then self:run(level.liftStep) end
      if body.fallSpeed > HARD_LANDING_SPEED then self.wake:send("land", { speed = body.fallSpeed }) end
      body.isOnGround, body.fallSpeed = distance > 0, 0
      return
    end
    body.y = y
  end
end

---@private
function Hero:burn()
  local body = self.body
  local ashes = self.game.ashes:play(body.x, body.y)
  ashes:setMask("main", art.hero.pixels, true)
  ashes:setFlipped(body.facing < 0)
  body.deadLeft, body.dashLeft, body.isOnGround = DEAD_SECONDS, 0, false
end

---@param dt number
---@param steering number from -1 for left to 1 for right
function Hero:update(dt, steering)
  local body = self.body
  if body.deadLeft > 0 then
    body.deadLeft = body.deadLeft - dt
    if body.deadLeft <= 0 then
      body.x, body.y, body.fallSpeed = self.game.checkpoint.x, self.game.checkpoint.y, 0
      -- `moveTo` would leave dust all along the way.
      self.wake:setPosition(body.x, body.y)
    end
  else
    local isDashing = body.dashLeft > 0
    if steering ~= 0 and not isDashing then body.facing = steering > 0 and 1 or -1 end
    self:run(dt * (isDashing and body.facing * DASH_SPEED or steering * RUN_SPEED))
    body.fallSpeed = isDashing and 0 or body.fallSpeed + GRAVITY * dt
    -- A standing hero feels for the ground a whole pixel down, however short the frame is.
    self:fall(body.isOnGround and body.fallSpeed >= 0 and 1 or body.fallSpeed * dt)
    body.dashLeft = body.dashLeft - dt
    if self.game.level:tileAt(body.x, body.y + HALF_HEIGHT - 6) == "~" then self:burn() end
  end
  self.wake:moveTo(body.x, body.y)
  self.wake:setFlipped(body.facing < 0)
  self.wake:set("isDashing", body.dashLeft > 0)
  self.wake:set("isOnGround", body.isOnGround)
end

function Hero:draw()
  local body, image = self.body, art.hero.image
  if body.deadLeft > 0 then return end
  love.graphics.draw(image, body.x, body.y, 0, body.facing, 1, image:getWidth() / 2, image:getHeight() / 2)
end

return Hero
