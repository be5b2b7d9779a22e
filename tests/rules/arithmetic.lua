-- Lua's arithmetic, with its own rules for signs and for what is true.
return function(p, n)
  assert(n % 3 == n - math.floor(n / 3) * 3 and -n % 3 >= 0 and n % -3 <= 0)
  assert(math.fmod(-n, 3) == -(n % 3) and n // 2 == math.floor(n / 2))
  assert(2 ^ (n % 20) == math.ldexp(1, n % 20) and (-n) ^ 3 == -n * n * n)
  assert((n and 1 or 2) == 1 and (nil or n) == n and not (false and n))
  assert(math.round(n + 0.5) == n + 1 and math.round(-n - 0.5) == -n - 1)
  assert(math.sign(n - 3) == (n > 3 and 1 or n < 3 and -1 or 0))
  assert(math.clamp(n, 2, 5) == math.max(2, math.min(5, n)) and math.lerp(2, 4, n) == 2 + 2 * n)
  local whole, part = math.modf(-n - 0.25)
  assert(whole == -n and part == -0.25)
  local fraction, exponent = math.frexp(n)
  assert(fraction * 2 ^ exponent == n and fraction < 1 and (n == 0 or fraction >= 0.5))
  assert(math.abs(math.atan(1, -n) - math.atan2(1, -n)) == 0 and math.atan(1, -n) > 1.5)
  n += 1
  return math.log(n, 3) + math.deg(math.rad(n)) + math.map(n, 0, 2, 1, 5) + math.tanh(n)
end
