-- Play this with `moonspark NAME.lua`. Then change a number and save: the running effect follows.
-- Units are pixels, seconds and radians. y grows downward, so -math.pi / 2 is up.

-- A behavior of your own. Its rule runs for each particle p at every step. e is the playing effect, and b has the params.
local orbit = fx.behavior {
  name = "orbit",
  params = { speed = 1 },
  update = function(p, dt, e, b)
    local x, y = fx.rotate(p.x - e.x, p.y - e.y, b.speed * (1 - p.t) * dt)
    p.x, p.y = e.x + x, e.y + y
  end,
}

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

    -- Behaviors. Try fx.attract {}, fx.wave {} or fx.dissolve {} too.
    fx.turbulence { strength = fx.curve(0, 200) },
    fx.flicker { amount = 0.5 },
    orbit { speed = fx.param "swirl" },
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
