-- Fireflies that wander the whole screen, blinking. Speeds are in pixels a frame at 60 Hz, and lives in frames.
local fit = require "lib.fit"
local meadow = require "lib.meadow"
local preview = require "lib.preview"

local FRAME = 1 / 60
local GLOW_WIDTH = 6 -- in radii: the image is a disc of 1.5 radii, blurred by half a radius

local function blink(p, frames)
  local opacity, brightest = p.alpha + p.fade * frames, 1 - p.t
  if opacity <= 0 then
    opacity, p.fade = 0, math.abs(p.fade)
  elseif opacity >= brightest then
    opacity, p.fade = brightest, -math.abs(p.fade)
  end
  p.alpha = opacity
end

local function wander(p, frames, e)
  -- Random pushes add up as the square root of their number.
  local dx, dy = fx.polar(e.params.wander / FRAME * math.sqrt(frames), fx.random(0, 2 * math.pi))
  local x, y = fx.normalize(p.vx + dx, p.vy + dy)
  p.vx, p.vy = x * e.params.speed / FRAME, y * e.params.speed / FRAME
end

return fx.effect {
  params = {
    count = { default = 80, min = 0, max = 300 },
    color = "#9acd32",
    brightness = { default = 2.6, min = 0.5, max = 4 },
    flicker = { default = 0.03, min = 0, max = 1 }, -- at 1 they blink seven times a second or more
    speed = { default = 1.4, min = 0, max = 5 },
    wander = { default = 0.5, min = 0, max = 2 },
    life = { default = 10000, min = 60, max = 20000 },
    margin = { default = 20, min = 0, max = 100 },
    meadow = false,
    fit = true,
  },

  meadow.sky,
  meadow.grass,

  fx.emitter {
    name = "fireflies",
    population = function(e) return e.params.count end,
    lifetime = function(e) return 0.6 * e.params.life * FRAME, e.params.life * FRAME end,
    speed = function(e) return e.params.speed / FRAME end,
    color = function(e) return fx.rgb(e.params.color) end,
    intensity = function(e) return e.params.brightness end,
    texture = "images/firefly.png", size = fx.range(5 * GLOW_WIDTH, 6 * GLOW_WIDTH), blend = "add", glow = 1.8,
    attrs = { fade = 0 },

    spawn = function(p, e)
      p.x, p.y = fx.random(e.bounds.left, e.bounds.right), fx.random(e.bounds.top, e.bounds.bottom)
      p.fade, p.size = -fx.random(0.3, 0.42), p.size * fit(e)
      -- The first generation starts at staggered ages, so that it doesn't all die together.
      if p.id < e.params.count then p.age = p.lifetime * p.id / e.params.count end
    end,

    update = function(p, dt, e)
      local b, margin = e.bounds, e.params.margin
      blink(p, e.params.flicker * dt / FRAME)
      p.size = p.size * (1 - dt / p.lifetime)
      wander(p, dt / FRAME, e)
      fx.bounce(p, b.left - margin, b.top - margin, b.right + margin, b.bottom + margin)
    end,
  },

  preview = { background = "#040812", shared = preview.STAND_INS },
}
