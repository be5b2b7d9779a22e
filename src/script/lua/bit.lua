-- LuaJIT's `bit` library. It is part of the prelude, so it compiles as that does. Its results are signed.
local band, bor, bxor, bnot, byteswap = bit32.band, bit32.bor, bit32.bxor, bit32.bnot, bit32.byteswap
local abs, min, format, sub = math.abs, math.min, string.format, string.sub

-- Adding this and taking it away rounds a number to the nearest whole one, as LuaJIT does, and not towards 0.
local ROUNDER = 2 ^ 52 + 2 ^ 51

local function rounded(n)
  return n + ROUNDER - ROUNDER
end

local function signed(bits)
  return bxor(bits, 2 ^ 31) - 2 ^ 31
end

local bit = {}
local select = select

for name, combine in { band = band, bor = bor, bxor = bxor } do
  bit[name] = function(first, ...)
    local bits = rounded(first)
    for i = 1, select("#", ...) do
      bits = combine(bits, rounded((select(i, ...))))
    end
    return signed(bits)
  end
end

local shifts = {
  lshift = bit32.lshift, rshift = bit32.rshift, arshift = bit32.arshift, rol = bit32.lrotate, ror = bit32.rrotate,
}
for name, shift in shifts do
  bit[name] = function(n, by)
    return signed(shift(rounded(n), band(rounded(by), 31)))
  end
end

function bit.tobit(n)
  return signed(rounded(n))
end

function bit.bnot(n)
  return signed(bnot(rounded(n)))
end

function bit.bswap(n)
  return signed(byteswap(rounded(n)))
end

-- A negative count of digits asks for capitals.
function bit.tohex(n, digits)
  digits = signed(rounded(digits or 8))
  return sub(format(digits < 0 and "%08X" or "%08x", bor(rounded(n))), 9 - min(abs(digits), 8))
end

return bit
