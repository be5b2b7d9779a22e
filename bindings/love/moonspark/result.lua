-- Reads a struct that the library gives by pointer, without making garbage.
--
-- With its compiler off, LuaJIT makes an object for each pointer or 64-bit integer that Lua reads. So the struct is copied
-- to memory that is used again, and a count is read as two 32-bit halves.

local ffi = require "ffi"
require((...):match("(.*)%.") .. ".library")

-- A struct that holds only a pointer is passed just as the pointer is, so memmove can follow a pointer that Lua never reads.
ffi.cdef [[
typedef struct moonspark_address { const void *address; } moonspark_address;
void moonspark_copy(void *to, moonspark_address from, size_t size) asm("memmove");
]]

local IS_64_BIT = ffi.abi("64bit")

---@class moonspark.Result
---@field out ffi.cdata* the argument that the library writes its pointer to
---@field private address ffi.cdata* the memory that `out` points to
---@field private copy ffi.cdata*
---@field private addressHalves ffi.cdata*
---@field private copyHalves ffi.cdata*
local Result = {}
Result.__index = Result

---@param struct string the name of a C type
---@return moonspark.Result
function Result.new(struct)
  local address, copy = ffi.new("moonspark_address"), ffi.new(struct)
  return setmetatable({
    out = ffi.cast("void *", address),
    address = address,
    copy = copy,
    addressHalves = ffi.cast("uint32_t *", address),
    copyHalves = ffi.cast("uint32_t *", copy),
  }, Result)
end

---@param halves ffi.cdata* a uint32_t pointer
---@param first integer
---@return integer size the size_t that begins there. Every platform of LÖVE is little-endian.
function Result.sizeAt(halves, first) return halves[first] + (IS_64_BIT and halves[first + 1] * 2 ^ 32 or 0) end

---@return ffi.cdata*? struct what the last call gave, until the next `read`; or nil if it gave NULL
function Result:read()
  if Result.sizeAt(self.addressHalves, 0) == 0 then return nil end
  ffi.C.moonspark_copy(self.copy, self.address, ffi.sizeof(self.copy))
  return self.copy
end

---@param field string a size_t of the struct that was last read
---@return integer
function Result:size(field) return Result.sizeAt(self.copyHalves, ffi.offsetof(self.copy, field) / 4) end

return Result
