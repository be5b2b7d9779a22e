-- Takes an attribute evenly from one value to another over a particle's life. Each end is kept from least to most.
local change = fx.behavior {
  name = "change",
  params = { attribute = "size", from = 0, to = 0, least = -1e9, most = 1e9 },
  spawn = function(p, e, b) p[b.attribute] = math.clamp(b.from, b.least, b.most) end,
  update = function(p, dt, e, b)
    p[b.attribute] = math.lerp(math.clamp(b.from, b.least, b.most), math.clamp(b.to, b.least, b.most), p.t)
  end,
}
