-- A pixel-art sprite that crumbles into its own colours, once. A game gives its own with `set_texture` and `set_mask`.
local SPRITE, PIXELS, ZOOM = "images/ogre.png", 24, 12
local GRAIN = ZOOM / 2
local WAIT, SWEEP = 0.05, 1.5 -- seconds

-- When one of the sprite's pixels breaks off, from the top left to the bottom right.
local function breaks_at(column, row)
  return WAIT + SWEEP * (0.7 * row + 0.3 * column) / PIXELS + 0.18 * fx.hash(column, row)
end

return fx.effect {
  fx.emitter {
    name = "sprite", burst = 1, lifetime = WAIT + SWEEP + 0.2, texture = SPRITE, size = PIXELS * ZOOM, filter = "nearest",
    pixel = function(s, p)
      local left = breaks_at(math.floor(s.u * PIXELS), math.floor(s.v * PIXELS)) - p.age
      if left < 0 then return end
      local r, g, b, a = s:texture()
      local flash = left < 0.07 and 0.9 or 0
      return r + flash, g + flash, b + 0.7 * flash, a
    end,
  },

  -- They all wait unseen, each where its pixel is.
  fx.emitter {
    name = "grains", burst = 1100, shape = fx.mask(SPRITE, { color = true }), lifetime = fx.range(3, 3.8),
    texture = "square", filter = "nearest", size = 0, snap = GRAIN, scale = fx.curve { { 0, 1 }, { 0.97, 0 }, ease = "step" },
    attrs = { breaks = 0 },

    spawn = function(p, e)
      local x, y = (p.x - e.x) / e.scale, (p.y - e.y) / e.scale
      p.breaks = breaks_at(math.floor(x * e.facing + PIXELS / 2), math.floor(y + PIXELS / 2))
      p.x = e.x + (x + fx.random(-0.3, 0.3)) * ZOOM * e.scale
      p.y = e.y + (y + fx.random(-0.3, 0.2)) * ZOOM * e.scale
    end,

    update = function(p, dt, e)
      if p.age < p.breaks then return end
      if p.size == 0 then p.size, p.vx, p.vy = GRAIN * (p.id % 4 == 0 and 2 or 1), fx.random(-40, 380), fx.random(-380, -20) end
      p.vy += 900 * dt
      local feet = e.y + (PIXELS * ZOOM - p.size) / 2 * e.scale
      if fx.bounce(p, -math.huge, -math.huge, math.huge, feet, 0.35) then p.vx *= 0.6 end
    end,
  },

  preview = { background = "#4a5878" },
}
