-- :checkhealth ocelot

local server = require('ocelot.server')

local M = {}

local PATIENCE = 60000 -- milliseconds; `ocelot doctor` compiles and runs a few programs

--- The server's command line, with `doctor` for its `serve`.
local function check_tools(cmd)
  vim.health.start('The compiler, the framework and the project (ocelot doctor)')
  if type(cmd) ~= 'table' or cmd[#cmd] ~= 'serve' then
    return vim.health.info('The server has a command of your own. Run `ocelot doctor` where it runs.')
  end
  local doctor = vim.list_extend(vim.list_slice(cmd, 1, #cmd - 1), { 'doctor' })
  local ran = vim.system(doctor, { text = true, env = { NO_COLOR = '1' } }):wait(PATIENCE)
  local output = vim.trim((ran.stdout or '') .. (ran.stderr or ''))
  if ran.code == 0 then
    vim.health.ok('Everything that tests need is there.')
    vim.health.info(output)
  else
    vim.health.error('Something that tests need is missing.\n' .. output)
  end
end

function M.check()
  vim.health.start('Ocelot')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Ocelot needs Neovim 0.11 or later.')
  end
  local cmd, advice = vim.lsp.config.ocelot.cmd, server.advice_if_missing()
  if advice then
    return vim.health.error(advice)
  elseif type(cmd) == 'table' then
    vim.health.ok('The server is ' .. vim.fn.exepath(cmd[1]))
  end
  local client = server.client()
  if client then
    vim.health.ok(('Version %s is running.'):format(client.server_info and client.server_info.version or '?'))
  else
    vim.health.info('It is not running. It starts with the first C buffer, and logs to ' .. vim.lsp.log.get_filename())
  end
  check_tools(cmd)
end

return M
