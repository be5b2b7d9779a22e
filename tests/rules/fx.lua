-- The functions of fx, whether what they work on was made before the rule or in it.
local fade, heat = fx.curve { { 0.25, 2 }, { 0.75, 4 } }, fx.gradient("#000", "#ff000000")

local function near(a, b) return math.abs(a - b) < 1e-4 end

return function(p, n)
  assert(fade(-n) == 2 and near(fade(0.5), 3) and fade(n + 1) == 4 and fx.curve(n, 0)(0.5) == n / 2)
  local r, g, _, a = heat(n / 40)
  assert(near(r, n / 40) and g == 0 and near(a, 1 - n / 40))
  r, g = fx.hsv(n + 1 / 3, 1, 1)
  assert(r < 1e-4 and near(g, 1) and select(2, fx.rgb("#00ff00")) == 1)
  assert(near(fx.length(fx.normalize(fx.polar(n, n))), n == 0 and 0 or 1))
  assert(near(select(2, fx.rotate(n, 0, math.pi / 2)), n) and fx.smoothstep(0, 2 * n + 2, n + 1) == 0.5)
  assert(fx.hash(n, 2) == fx.hash(n + 0.5, 2) and fx.hash(n) ~= fx.hash(n + 1) and math.abs(fx.noise(n / 3)) <= 1)
  return fx.noise(n / 7, 1) + fx.curl(n / 5, 2) + fx.hash(n) + fx.gradient { { 0, "#fff" }, { 40, "#000" } }(n)
end
