-- Play this with `moonspark NAME.lua`. Then change a number and save: the running effect follows.
-- Units are pixels, seconds and radians. y grows downward, so -math.pi / 2 is up.

return fx.effect {
  -- A game sets these; the player gives each a control.
  params = {
    amount = { default = 220, min = 0, max = 2000 },
    swirl = { default = 2, min = -6, max = 6 },
  },

  fx.emitter {
    name = "wisps",

    -- Births. fx.range gives each particle its own value, and a function(e) is read at every step.
    rate = function(e) return e.params.amount end,
    lifetime = fx.range(1.2, 2.4),
    shape = fx.ring(30, 40),

    -- Motion. Try gravity = { 0, -200 } too.
    direction = "outward",
    speed = fx.range(40, 150),
    drag = 0.4,

    -- Look. Curves and gradients run from birth to death.
    texture = "glow",
    blend = "add",
    intensity = 1.4,
    glow = 1.5,
    size = fx.range(8, 24),
    alpha = fx.curve(0, 1, 1, 1, 0),
    color = fx.gradient("#80ffe0", "#30a0ff", "#9040ff", "#ff3080"),
    trail = { duration = 0.3, width = fx.curve(0.2, 0), alpha = 0.6 },

    -- A rule: it runs for each particle p at every step. e is the playing effect.
    update = function(p, dt, e)
      -- Circle the centre, more slowly with age, and twinkle.
      local x, y = fx.rotate(p.x - e.x, p.y - e.y, e.params.swirl * (1 - p.t) * dt)
      p.x, p.y = e.x + x, e.y + y
      p.alpha = 0.75 + 0.25 * math.sin(p.age * 12 + p.id)
    end,
  },

  -- A game sends events; the player sends click.
  events = {
    click = function(e, at)
      e:emit("wisps", 100, { x = at.x, y = at.y })
    end,
  },

  -- How the moonspark command shows it. A game ignores this.
  preview = { background = "#080a18" },
}
