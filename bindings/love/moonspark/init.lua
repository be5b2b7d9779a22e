-- Moonspark for LÖVE 11. Copy this folder into your game, and put the shared library beside it.

local ffi = require "ffi"
local here = (...):gsub("%.init$", "")
local C, Runtime = require(here .. ".library").C, require(here .. ".runtime")

local moonspark = { newRuntime = Runtime.new }

---@return string version the library's, such as "1.2.3"
function moonspark.getVersion() return ffi.string(C.moonspark_version()) end

return moonspark
