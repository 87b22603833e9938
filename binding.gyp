# The release build (prebuildify), and the fallback where no prebuilt binary fits.
{
  'targets': [
    {
      'target_name': 'warpkit',
      'sources': ["<!@(node -p \"fs.readFileSync('native/sources.txt', 'utf8')\")"],
      'include_dirs': ['native', "<!(node -p \"require('node-addon-api').include_dir\")"],
      'defines': [
        'NAPI_VERSION=8',
        'NAPI_CPP_EXCEPTIONS',
        'NODE_ADDON_API_CPP_EXCEPTIONS_ALL',
        'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
      ],
      'cflags_cc!': ['-fno-exceptions', '-fno-rtti'],
      'cflags_cc': [
        '-std=c++17',
        '-fvisibility=hidden',
        '-ffp-contract=off',
        '-fno-math-errno',
        '-fno-strict-aliasing',
      ],
      'conditions': [['OS=="linux"', {'libraries': ['-ldl']}]],
      'xcode_settings': {
        'CLANG_CXX_LANGUAGE_STANDARD': 'c++17',
        'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
        'GCC_ENABLE_CPP_RTTI': 'YES',
        'OTHER_CPLUSPLUSFLAGS': ['-ffp-contract=off', '-fno-strict-aliasing'],
      },
      'msvs_settings': {
        'VCCLCompilerTool': {'ExceptionHandling': 1, 'AdditionalOptions': ['/std:c++17']},
      },
    },
  ],
}
