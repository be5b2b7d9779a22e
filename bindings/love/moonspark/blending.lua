-- Sets the blend mode for a batch's premultiplied colours.

local ffi = require "ffi"
local C = require((...):match("(.*)%.") .. ".library").C

local MODES = {
  [C.MOONSPARK_BLEND_ALPHA] = "alpha",
  [C.MOONSPARK_BLEND_ADD] = "add",
  [C.MOONSPARK_BLEND_MULTIPLY] = "multiply",
  [C.MOONSPARK_BLEND_SCREEN] = "screen",
}
local GL_ZERO, GL_ONE, GL_DST_COLOR = 0, 1, 0x306

ffi.cdef [[void *moonspark_gl_function(const char *name) asm("SDL_GL_GetProcAddress");]]

---@type fun(color: integer, underColor: integer, alpha: integer, underAlpha: integer)?
local setFactors

local blending = {}

---Follow it with `love.graphics.setBlendMode` before other drawing, since LÖVE may not know of the mode.
---@param blend integer a moonspark_blend
function blending.set(blend)
  love.graphics.setBlendMode(MODES[blend] or "alpha", "premultiplied")
  if blend ~= C.MOONSPARK_BLEND_LIGHT then return end
  -- LÖVE 11 has no such mode, so OpenGL is told directly.
  setFactors = setFactors or ffi.cast(
    "void (__stdcall *)(unsigned, unsigned, unsigned, unsigned)",
    (ffi.os == "Windows" and ffi.load("SDL2") or ffi.C).moonspark_gl_function("glBlendFuncSeparate")
  )
  setFactors(GL_DST_COLOR, GL_ONE, GL_ZERO, GL_ONE)
end

return blending
