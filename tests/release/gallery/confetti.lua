-- Confetti from two cannons in the bottom corners: paper that tumbles and sways down. Click for more.
local every = require "lib.every"

local PALETTE = { "#ff4d6d", "#ffb830", "#ffee58", "#3ddc97", "#38b6ff", "#b06cff", "#ffffff" }
local DRAG, FALL_SPEED, SWAY = 2.6, 110, 260

local function fire(e, x, target_x)
  local b = e.bounds
  local dx, dy = target_x - x, 1.1 * (b.top - b.bottom)
  -- Against drag, a piece travels its speed divided by the drag.
  e:emit("paper", e.params.count, {
    x = x, y = b.bottom, direction = math.atan2(dy, dx), speed = DRAG * fx.length(dx, dy),
  })
end

return fx.effect {
  params = { count = { default = 340, min = 0, max = 2000 }, interval = { default = 2.5, min = 0, max = 10 } },

  fx.emitter {
    name = "paper", lifetime = fx.range(5, 8), spread = 0.9, drag = DRAG, gravity = { 0, DRAG * FALL_SPEED },
    texture = "square", size = fx.range(8, 15), alpha = fx.curve { { 0.9, 1 }, { 1, 0 } },
    rotation = fx.range(0, 2 * math.pi), spin = fx.range(-5, 5),
    attrs = { hue = 1, tumble = 0 },

    spawn = function(p)
      local push = fx.random(0.05, 1) ^ 0.5
      p.vx, p.vy = p.vx * push, p.vy * push
      p.hue, p.tumble = math.random(#PALETTE), fx.random(5, 13)
    end,

    update = function(p, dt, e)
      local facing = math.cos(p.tumble * p.age + p.id)
      local light = 0.55 + 0.45 * math.abs(facing)
      local r, g, b = fx.rgb(PALETTE[p.hue])
      p.r, p.g, p.b = r * light, g * light, b * light
      p.scale_y = 0.62 * p.scale_x * facing
      p.vx = p.vx + SWAY * math.sin(0.3 * p.tumble * p.age + p.id) * dt
      if p.vy > 0 and p.y > e.bounds.bottom + p.size then p:kill() end
    end,
  },

  tick = function(e, dt)
    if every(e.params.interval, e, dt) == 0 then return end
    local b = e.bounds
    fire(e, b.left, e.x)
    fire(e, b.right, e.x)
  end,

  events = {
    click = function(e, at)
      for eighth = 0, 7 do
        e:emit("paper", e.params.count / 16, { x = at.x, y = at.y, direction = eighth * math.pi / 4, speed = 650 })
      end
    end,
  },

  preview = { background = "#14122a" },
}
