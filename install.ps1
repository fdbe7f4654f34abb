<#
.SYNOPSIS
Installs ohmo and oh on Windows, from a release's folder or address.
.PARAMETER Release
The folder or base URL that holds checksums.txt and the archives.
.PARAMETER Folder
Where the programs go.
.PARAMETER NoPath
Leaves the user's PATH alone.
#>
param(
    [Parameter(Mandatory = $true)][string]$Release,
    [string]$Folder = (Join-Path $env:LOCALAPPDATA 'Programs\ohmo'),
    [switch]$NoPath
)
$ErrorActionPreference = 'Stop'
# Drawing progress makes Windows PowerShell download many times slower.
$ProgressPreference = 'SilentlyContinue'

function Get-ReleaseFile([string]$Name) {
    $path = Join-Path $work $Name
    try {
        if ($Release -match '^https?://') {
            Invoke-WebRequest -UseBasicParsing -Uri "$($Release.TrimEnd('/'))/$Name" -OutFile $path
        } else {
            Copy-Item -LiteralPath (Join-Path $Release $Name) -Destination $path
        }
    } catch {
        throw "Cannot get $Name from ${Release}: $_"
    }
    $path
}

# A 32-bit PowerShell gives the machine's own kind in the first of these.
$machine = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
if ($machine -notin 'AMD64', 'ARM64') { throw "There is no build for '$machine'." }
$target = "windows_$($machine.ToLowerInvariant())"
$Folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Folder)

$work = [IO.Directory]::CreateDirectory((Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid()))).FullName
try {
    $line = Get-Content -LiteralPath (Get-ReleaseFile 'checksums.txt') |
        Where-Object { $_ -match "^[0-9a-f]{64}  ohmo_[0-9A-Za-z.+-]+_$target\.zip$" } | Select-Object -Last 1
    if (-not $line) { throw "$Release has no archive for $target." }
    $sum, $name = $line -split '  '
    $archive = Get-ReleaseFile $name
    if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $sum) {
        throw "$name does not match its checksum, so nothing was installed. Get the release again."
    }
    Expand-Archive -LiteralPath $archive -DestinationPath $work

    $null = [IO.Directory]::CreateDirectory($Folder)
    $upgrade = Test-Path -LiteralPath (Join-Path $Folder 'ohmo.exe')
    foreach ($program in 'ohmo.exe', 'oh.exe') {
        $path = Join-Path $Folder $program
        Move-Item -LiteralPath (Join-Path $work $program) -Destination "$path.new" -Force
        # A running program can be renamed, but neither replaced nor removed.
        if (Test-Path -LiteralPath $path) { Move-Item -LiteralPath $path -Destination "$path.$([Guid]::NewGuid()).old" }
        Move-Item -LiteralPath "$path.new" -Destination $path
        Get-ChildItem -LiteralPath $Folder -Filter "$program.*.old" | Remove-Item -ErrorAction SilentlyContinue
    }
} finally {
    Remove-Item -LiteralPath $work -Recurse -Force
}
Write-Output "Installed ohmo and oh from $name in $Folder."

if (-not $NoPath) {
    # Through the registry, since SetEnvironmentVariable would freeze entries such as %USERPROFILE%.
    $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
    $entries = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' | Where-Object { $_ })
    if ($entries -notcontains $Folder) {
        $key.SetValue('Path', (($entries + $Folder) -join ';'), 'ExpandString')
        # Removing a variable that does not exist tells Explorer to read them all again.
        [Environment]::SetEnvironmentVariable('OHMO_INSTALLING', [NullString]::Value, 'User')
        Write-Output 'That folder is now on your PATH, in new terminals.'
    }
    $key.Close()
}
if ($upgrade) {
    Write-Output 'If a gateway is running, move it to this version with: ohmo gateway restart'
} else {
    Write-Output 'Next: ohmo init'
}
