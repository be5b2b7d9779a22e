-- Loads effects on another thread, one at a time.

local ffi = require "ffi"
local name, here = ..., (...):match("(.*)%.")
local library, Files = require(here .. ".library"), require(here .. ".files")

local C = library.C

local THREAD = [[
local name, searchPath = ...
package.path = searchPath
require(name).work(select(3, ...))
]]

---@class moonspark.LoadJob
---@field root string
---@field path string
---@field onLoad fun(effect: moonspark.Effect?, message: string?)

---@class moonspark.Loader
---@field private runtime ffi.cdata*
---@field private files moonspark.Files
---@field private jobs moonspark.LoadJob[] the first is under way
---@field private thread love.Thread?
---@field private answers love.Channel?
local Loader = {}
Loader.__index = Loader

---The other thread's part. It answers with a table for each file that it asked for, and last with the outcome.
---@param runtimeKey string
---@param root string
---@param path string
---@param answers love.Channel
function Loader.work(runtimeKey, root, path, answers)
  local runtime, prepared, files = ffi.new("moonspark_runtime"), ffi.new("moonspark_prepared"), Files.new()
  ffi.copy(runtime, runtimeKey, #runtimeKey)
  files:makeCurrent()
  local isLoaded = library.try(C.moonspark_prepare_memory, runtime, root, path, prepared) == C.MOONSPARK_OK
  for file, version in pairs(files.versions) do answers:push { path = file, time = version.time, bytes = version.bytes } end
  answers:push(isLoaded and { preparedKey = library.keyOf(prepared) } or { message = library.lastError() })
end

---@param runtime ffi.cdata*
---@param files moonspark.Files
---@return moonspark.Loader
function Loader.new(runtime, files) return setmetatable({ runtime = runtime, files = files, jobs = {} }, Loader) end

---@private
function Loader:startFirst()
  require "love.thread"
  local job = self.jobs[1]
  self.thread, self.answers = self.thread or love.thread.newThread(THREAD), self.answers or love.thread.newChannel()
  self.thread:start(name, package.path, library.keyOf(self.runtime), job.root, job.path, self.answers)
end

---@param job moonspark.LoadJob
function Loader:add(job)
  self.jobs[#self.jobs + 1] = job
  if #self.jobs == 1 then self:startFirst() end
end

---Takes the job that has ended, if there is any, and starts the next.
---@return moonspark.LoadJob? job, ffi.cdata*? effect its handle, string? message why there is no effect
function Loader:takeEnded()
  if not self.jobs[1] or self.thread:isRunning() then return nil end
  local answer = self.answers:pop()
  while answer and answer.path do
    self.files:remember(answer.path, answer)
    answer = self.answers:pop()
  end
  local job, outcome = table.remove(self.jobs, 1), answer or { message = self.thread:getError() }
  if self.jobs[1] then self:startFirst() end
  if not outcome.preparedKey then return job, nil, outcome.message end
  local prepared, effect = ffi.new("moonspark_prepared"), ffi.new("moonspark_effect")
  ffi.copy(prepared, outcome.preparedKey, #outcome.preparedKey)
  library.call(C.moonspark_add, self.runtime, prepared, effect)
  return job, effect
end

---Drops all jobs. It waits for the job that is under way, because that is using the runtime.
function Loader:cancel()
  if self.jobs[1] then self.thread:wait() end
  self.jobs = {}
end

return Loader
