-- Gives the library its files from love.filesystem and prints its log, on each thread that requires this module. It also
-- notices when a file that a runtime has read changes.

local ffi = require "ffi"
local library = require((...):match("(.*)%.") .. ".library")

local C = library.C

local SECONDS_BETWEEN_LOOKS = 0.25
-- A file's time is in whole seconds, so a file this young may change again and keep its time.
local SETTLING_SECONDS = 2

---@class moonspark.Version
---@field time number|false false if there is no such file
---@field bytes string? kept only while the file is too young for its time to be trusted

---The files that one runtime has asked for.
---@class moonspark.Files
---@field versions table<string, moonspark.Version>
---@field private nextLook number
local Files = {}
Files.__index = Files

local info = {}

---@param path string
---@return number|false
local function timeOf(path)
  return love.filesystem.getInfo(path, info) ~= nil and info.type ~= "directory" and (info.modtime or 0)
end

---@param path string
---@return moonspark.Version, string?
local function read(path)
  local time = timeOf(path)
  local bytes = time and love.filesystem.read(path) or nil
  local isYoung = time and math.abs(os.time() - time) <= SETTLING_SECONDS
  return { time = time, bytes = isYoung and bytes or nil }, bytes
end

---@return moonspark.Files
function Files.new() return setmetatable({ versions = {}, nextLook = 0 }, Files) end

-- The files of the runtime that the library is working for.
local current = Files.new()

---Call this before each call of the library that may read files.
function Files:makeCurrent() current = self end

---@param path string
---@param version moonspark.Version
function Files:remember(path, version)
  -- The older version is kept, since a change that has yet to be noticed may concern other effects too.
  self.versions[path] = self.versions[path] or version
end

---Tells a runtime of the files that have changed.
---@param runtime ffi.cdata*
function Files:look(runtime)
  local now = love.timer and love.timer.getTime() or os.time()
  if now < self.nextLook then return end
  self.nextLook = now + SECONDS_BETWEEN_LOOKS
  for path, known in pairs(self.versions) do
    if known.bytes or timeOf(path) ~= known.time then
      local version, bytes = read(path)
      self.versions[path] = version
      if not known.bytes or bytes ~= known.bytes then library.call(C.moonspark_file_changed, runtime, path) end
    end
  end
end

---@param path string
---@return string?
local function contentsOf(path)
  local version, bytes = read(path)
  current:remember(path, version)
  return bytes
end

---@param folder string
---@return string
local function namesIn(folder) return table.concat(love.filesystem.getDirectoryItems(folder), "\0") end

---An error must not unwind through the library, so each callback catches its own.
---@param answer fun(path: string): string?
---@return function
local function readCallback(answer)
  return function(_, path, file)
    local isFine, bytes = pcall(answer, ffi.string(path))
    return isFine and bytes ~= nil and library.try(C.moonspark_file_append, file, bytes, #bytes) == C.MOONSPARK_OK
  end
end

local function onLog(_, _, message) pcall(print, ffi.string(message)) end

library.call(C.moonspark_set_thread_callbacks, onLog, readCallback(contentsOf), readCallback(namesIn), nil)

return Files
