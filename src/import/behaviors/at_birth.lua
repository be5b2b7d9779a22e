-- Sets an attribute at birth to a value, or to a share of the way from there to high. A relative high is added to the value.
local at_birth = fx.behavior {
  name = "at_birth",
  params = { attribute = "size", value = 0, high = 0, share = 0, relative = false, least = -1e9, most = 1e9 },
  spawn = function(p, e, b)
    p[b.attribute] = math.clamp(b.value + (if b.relative then b.high else b.high - b.value) * b.share, b.least, b.most)
  end,
}
