-- Rain over whatever the camera shows. It leans with the wind, and splashes on the level and on the hero.
local FALL_SPEED = 620
local MARGIN = 200 -- beyond each side of the view, for the wind and for a camera that moves
local TOP = 60 -- above the view
local HERO_SIZE = 13

return fx.effect {
  fx.emitter {
    name = "drops", lifetime = 1.2, rate = function(e) return 0.3 * (e.bounds.right - e.bounds.left + 2 * MARGIN) end,
    texture = "line", size = fx.range(14, 24), scale_y = 0.6, align = "velocity", pivot = { 1, 0.5 },
    color = "#a0c0f0", alpha = fx.range(0.2, 0.55), blend = "add", collide = { kill = true },

    spawn = function(p, e) p.x, p.y = fx.random(e.bounds.left - MARGIN, e.bounds.right + MARGIN), e.bounds.top - TOP end,

    update = function(p, dt, e)
      local windX, windY, hero = 0, 0, e.shared.hero
      if e.shared.wind then windX, windY = e.shared.wind(p.x, p.y) end
      p.vx, p.vy = windX, FALL_SPEED + windY
      if hero and fx.length(p.x - hero.x, p.y - hero.y) < HERO_SIZE then p:kill() end
    end,

    on_death = function(p) p:emit("splashes", 2) end,
  },

  fx.emitter {
    name = "splashes", lifetime = 0.25, direction = -math.pi / 2, spread = 2, speed = fx.range(40, 100), gravity = { 0, 700 },
    size = 2.5, color = "#b0d0ff", alpha = fx.curve(0.7, 0), blend = "add",
  },
}
