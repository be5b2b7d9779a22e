-- All 32 bits are kept, though a float holds only 24.
local bit = require "bit"
return function(p, n)
  local x = bit32.bxor(bit32.lshift(n + 1, 26), 0x9E3779B9)
  x = bit32.bxor(x, bit32.rshift(x, 15), bit32.lrotate(x, n))
  assert(bit32.band(bit32.bnot(n), 255) == 255 - n and bit32.bor(n, 64) == n + 64 and bit32.btest(n, 1) == (n % 2 == 1))
  assert(bit32.extract(bit32.replace(0, n, 25, 6), 25, 6) == n and bit32.arshift(0x80000000, 31) == 0xFFFFFFFF)
  assert(bit32.countlz(n + 64) == 25 and bit32.countrz(bit32.lshift(1, n % 32)) == n % 32)
  assert(bit.bnot(n) == -n - 1 and bit.band(-1, n) == n and bit.arshift(-256 * n, 8) == -n and bit.lshift(1, 33) == 2)
  assert(bit.tobit(0xFFFFFFFF) == -1 and bit.rshift(-1, 28) == 15 and bit.rol(n, 32) == n)
  return bit32.band(x, 0xFFFF) + bit32.rshift(x, 16)
end
