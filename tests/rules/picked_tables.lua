-- A table chosen by the particle can be called, unpacked and looped over.
local curves = { fx.curve(0, 4), fx.curve(4, 0, 9) }
local colors = { { 1, 2, 3 }, { 4, 5, 6 } }
local ragged = { { 7 }, { 8, 9 } }

return function(p, n)
  local which, sum = n % 2 + 1, 0
  assert(curves[which](0.25) == which)
  local r, g, b = table.unpack(colors[which])
  for i = 1, #colors[which] do sum += colors[which][i] end
  assert(r + g + b == sum and sum == 9 * which - 3)
  local first, second = unpack(ragged[which])
  assert(first == 6 + which and second == (which == 2 and 9 or nil))
  return fx.pick(curves)(n / 40) + sum
end
