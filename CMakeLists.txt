cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(FetalUltrasound)

set(EXTENSION_HOMEPAGE "https://example.org/SlicerFetalUltrasound")
set(EXTENSION_CONTRIBUTORS "The FetalUltrasound contributors")
set(EXTENSION_DESCRIPTION "Measures the fetal head and the crown-rump length on ultrasound, audits the image, and dates the pregnancy. Runs offline. Research software, not a certified medical device.")
set(EXTENSION_ICONURL "https://example.org/SlicerFetalUltrasound/Resources/FetalUltrasound.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerFetalUltrasound/Resources/Screenshots/biometry.png https://example.org/SlicerFetalUltrasound/Resources/Screenshots/crl.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(fetalus)
add_subdirectory(FetalBiometry)
add_subdirectory(FetalCRLQuality)
if(BUILD_TESTING)
  add_subdirectory(Testing)
endif()

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
