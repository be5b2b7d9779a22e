-- The demo's game, played without a keyboard.

local Game = require "demo.game"
local support = require "support"

local TILE = require("demo.level").TILE
local cases = {}

---@param game demo.Game
---@param seconds number
---@param steering number
local function play(game, seconds, steering)
  for frame = 1, 60 * seconds do
    game:update(1 / 60, steering)
    if frame % 10 == 0 then support.picture(function() game:draw(64, 64) end) end
  end
end

---@param column number
---@param row number
---@return demo.Game game with the hero in a tile
local function startAt(column, row)
  local game = Game.new()
  function game.effects.onError(message) error(message) end
  game.hero.body.x, game.hero.body.y = (column - 0.5) * TILE, (row - 0.5) * TILE
  play(game, 0.2, 0)
  return game
end

function cases.a_dash_breaks_a_crate_and_a_rewind_mends_it()
  local game = startAt(31, 13)
  play(game, 1, 1)
  local blockedAt = game.hero.body.x
  game.hero:dash()
  play(game, 0.3, 0)
  assert(game.hero.body.x > blockedAt + TILE and game.score == 1)
  game:rewind()
  play(game, 1, 1)
  assert(math.abs(game.hero.body.x - blockedAt) < 5 and game.score == 0)
end

function cases.lava_sends_the_hero_back_to_the_last_torch()
  local game = startAt(50, 14)
  play(game, 2, 0)
  support.same(game.hero.body.x, game.checkpoint.x)
end

function cases.the_lift_carries_the_hero()
  local game = startAt(43, 12)
  play(game, 2.8, 0)
  assert(game.hero.body.x > 48 * TILE and game.hero.body.isOnGround)
end

function cases.a_pause_holds_the_world_and_the_goal_has_fireworks()
  local game = startAt(68, 12)
  support.updateUntil(game.effects, function() return game.fireworks end)
  game:setPaused(true)
  play(game, 0.5, 1)
  assert(not game.hasWon)
  game:setPaused(false)
  play(game, 1.5, 1)
  assert(game.hasWon and game.fireworks:getStats().emitters[2].live > 0)
end

return cases
