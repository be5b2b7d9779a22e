-- Gives a runtime its files from love.filesystem, and notices when they change.

local ffi = require "ffi"
local library = require((...):match("(.*)%.") .. ".library")

local SECONDS_BETWEEN_LOOKS = 0.25
-- A file's time is in whole seconds, so one this young may change again and keep it.
local SETTLING_SECONDS = 2

---@class moonspark.Version
---@field time number|false false if there is no such file
---@field bytes string? kept only while the file is too young for its time to be trusted

---@class moonspark.Files
---@field private runtime ffi.cdata*
---@field private versions table<string, moonspark.Version> of all that the runtime has asked for
---@field private nextLook number
local Files = {}
Files.__index = Files

---@param path string
---@return number|false
local function timeOf(path)
  local info = love.filesystem.getInfo(path)
  return info ~= nil and info.type ~= "directory" and (info.modtime or 0)
end

---@param path string
---@return moonspark.Version, string?
local function read(path)
  local time = timeOf(path)
  local bytes = time and love.filesystem.read(path) or nil
  local isYoung = time and math.abs(os.time() - time) <= SETTLING_SECONDS
  return { time = time, bytes = isYoung and bytes or nil }, bytes
end

---@type moonspark.Files[]
local byNumber = setmetatable({}, { __mode = "v" })
local count = 0

-- LuaJIT never frees a callback, so all runtimes share this one.
local onRead = ffi.cast("moonspark_read_callback", function(number, name, file)
  local path = ffi.string(name)
  local version, bytes = read(path)
  local versions = byNumber[tonumber(ffi.cast("intptr_t", number))].versions
  -- A change that has yet to be noticed may concern other effects too.
  versions[path] = versions[path] or version
  return bytes ~= nil and library.C.moonspark_file_append(file, bytes, #bytes) == library.C.MOONSPARK_OK
end)

---@param runtime ffi.cdata*
---@return moonspark.Files
function Files.new(runtime)
  count = count + 1
  local self = setmetatable({ runtime = runtime, versions = {}, nextLook = 0 }, Files)
  byNumber[count] = self
  library.call("set_read_callback", runtime, onRead, ffi.cast("void *", count))
  return self
end

---Tells the runtime of those that have changed.
function Files:look()
  if love.timer.getTime() < self.nextLook then return end
  self.nextLook = love.timer.getTime() + SECONDS_BETWEEN_LOOKS
  for path, known in pairs(self.versions) do
    if known.bytes or timeOf(path) ~= known.time then
      local version, bytes = read(path)
      self.versions[path] = version
      if not known.bytes or bytes ~= known.bytes then library.call("file_changed", self.runtime, path) end
    end
  end
end

return Files
